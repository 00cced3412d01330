const iso = (...fields) => () => new Date(Date.UTC(...fields)).toISOString();
show("fields", iso(2024, 1, 29), iso(2100, 1, 29), iso(99, -1, 0, 25), iso(-1, 0), iso(275760, 8, 13), iso(275760, 8, 14), iso(-271821, 3, 20),
  () => { const date = new Date(-1); return [date.getUTCFullYear(), date.getUTCMonth(), date.getUTCDate(), date.getUTCDay(), date.getUTCMilliseconds()]; },
  () => { const date = new Date(NaN); return [date.setUTCHours(1), date.setUTCFullYear(2000, 2), date.setUTCMinutes(61, 1)]; },
  () => { let wrong = 0; for (let t = -8e15; t < 8e15; t += 1e13 + 86399999) wrong += Date.parse(new Date(t).toISOString()) != t; return wrong; });
show("text", () => new Date(1e12).toUTCString(), () => JSON.stringify([new Date(0), new Date(NaN)]), () => (-1234567.8915).toLocaleString("en-US"),
  () => ["2020", "2020-02-03T04:05:06.7+01:30", "2020-13", "2020-01-01T24:00:01Z", "Sun, 09 Sep 2001 01:46:40 GMT", "Jan 5, 2020 3:04 PM GMT-0500", "nonsense"].map(Date.parse));

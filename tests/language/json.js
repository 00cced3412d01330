show("parse", () => JSON.parse(' {"a": [1e2, -0, true, null], "1": "\\u0041\\n", "__proto__": 1} '),
  ...["", "01", "1.", "[1,]", "{a:1}", '"\t"', '"\\x"', "tru", "1 1"].map(text => () => JSON.parse(text).toString()),
  () => JSON.parse('{"a": [1, 2], "b": 3}', (key, value) => value === 1 ? undefined : typeof value == "number" ? key : value));
show("stringify", () => JSON.stringify({ a: [undefined, NaN, -0, Object(1), Symbol()], b() {}, c: { toJSON: key => key }, d: '"\u0001\ud800\u{1f600}' }),
  () => JSON.stringify({ a: { b: [], c: [1] }, z: 1 }, ["a", "c", "b", "a"], "--"), () => JSON.stringify(undefined), () => JSON.stringify(1n),
  () => { const a = []; a.push([a]); return JSON.stringify(a); }, () => JSON.stringify([1, 2], (key, value) => key == 1 && key ? "two" : value));

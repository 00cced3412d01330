function show(v) { return Object.is(v, -0) ? "-0" : typeof v === "string" ? `"${v}"` : String(v); }
function report(result) { var all = [].concat(result), line = ""; for (var at = 0; at < all.length; at++) line += (at ? " " : "") + show(all[at]); print(line); }
if (typeof noDFG === "function") noDFG(show), noDFG(report), noInline(report);

function helper1(p2, p3) {
  const v4 = p3 * p3;
  if (p3 === (-2147483648)) return v4;
  p2 = v4 | 0;
  if (((p3 >> 33) >>> 0) > 2147483647) {
    p2 += p3;
  } else {
    p3 ^= p2;
  }
  return p3;
}
function hot0(p5) {
  let v6 = p5 + helper1(p5, p5);
  let v7 = v6;
  switch (1 * v6) {
    case 0: {
      const v8 = v7 - p5;
      v6 = p5 - 1;
      v7 = v8 | 0;
    }
    case 2: {
      for (let i9 = 0, v10 = helper1(helper1.apply(null, [10, v6])) & 7; i9 !== v10; i9++) {
        const v11 = (((i9 ^ i9) - (i9 >> 32)) & 2147483647) + 1 | 0;
        v6 = v11 >>> 0;
        if (typeof ((p5 <= 4) ? undefined : undefined) !== "undefined") {
          if (v6 >= 1) v7 = v6 < 1 ? v7 : 10;
        }
      }
      break;
    }
    default: {
      const v12 = (v6 + 64) | 0;
      if (v12 < 0) v7 = v6 < 136 ? 1 : 2;
    }
  }
  v6 = helper1() % (v7 * helper1(1 + 0, helper1(5, v7)));
  return [v6, helper1((p5 + v6) >> 0)];
}
for (let round = 0; round < 60; round++) {
  try { report(hot0(7)); } catch (e) { report(e?.name ?? e); }
  try { report(hot0(10)); } catch (e) { report(e?.name ?? e); }
  try { report(hot0(1)); } catch (e) { report(e?.name ?? e); }
  try { report(hot0(4)); } catch (e) { report(e?.name ?? e); }
}
try { report(hot0(256)); } catch (e) { report(e?.name ?? e); }
try { report(hot0(-1)); } catch (e) { report(e?.name ?? e); }
try { report(hot0(10)); } catch (e) { report(e?.name ?? e); }
try { report(hot0(-4)); } catch (e) { report(e?.name ?? e); }
for (let round = 0; round < 30; round++) {
  try { report(hot0(7)); } catch (e) { report(e?.name ?? e); }
  try { report(hot0(10)); } catch (e) { report(e?.name ?? e); }
  try { report(hot0(1)); } catch (e) { report(e?.name ?? e); }
  try { report(hot0(4)); } catch (e) { report(e?.name ?? e); }
  try { report(hot0(256)); } catch (e) { report(e?.name ?? e); }
  try { report(hot0(-1)); } catch (e) { report(e?.name ?? e); }
  try { report(hot0(10)); } catch (e) { report(e?.name ?? e); }
  try { report(hot0(-4)); } catch (e) { report(e?.name ?? e); }
}

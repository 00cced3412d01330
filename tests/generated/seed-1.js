function show(v) { return Object.is(v, -0) ? "-0" : typeof v === "string" ? `"${v}"` : String(v); }
function report(result) { var all = [].concat(result), line = ""; for (var at = 0; at < all.length; at++) line += (at ? " " : "") + show(all[at]); print(line); }
if (typeof noDFG === "function") noDFG(show), noDFG(report), noInline(report);

function helper1(p2, p3) {
  const v4 = (p3 + 1) | 0;
  if (v4 < 200) p3 = v4 - 1000;
  const v5 = (p3 + (-1073741824)) | 0;
  if (v5 >= 200) p3 = v5 < 0 ? 1 : 2;
  return p3 >> 33;
}
function hot0(p6) {
  let v7 = Math.min(p6, p6);
  let i8 = 3;
  do {
    v7 += v7;
  } while (--i8);
  return Math.min(Math.max(helper1(-3), -3), 255);
}
for (let round = 0; round < 60; round++) {
  try { report(hot0(2)); } catch (e) { report(e?.name ?? e); }
  try { report(hot0(2)); } catch (e) { report(e?.name ?? e); }
  try { report(hot0(-3)); } catch (e) { report(e?.name ?? e); }
  try { report(hot0(-3)); } catch (e) { report(e?.name ?? e); }
}
try { report(hot0(-3)); } catch (e) { report(e?.name ?? e); }
try { report(hot0(-2147483647)); } catch (e) { report(e?.name ?? e); }
try { report(hot0(-16)); } catch (e) { report(e?.name ?? e); }
try { report(hot0(-2147483647)); } catch (e) { report(e?.name ?? e); }
for (let round = 0; round < 30; round++) {
  try { report(hot0(2)); } catch (e) { report(e?.name ?? e); }
  try { report(hot0(2)); } catch (e) { report(e?.name ?? e); }
  try { report(hot0(-3)); } catch (e) { report(e?.name ?? e); }
  try { report(hot0(-3)); } catch (e) { report(e?.name ?? e); }
  try { report(hot0(-3)); } catch (e) { report(e?.name ?? e); }
  try { report(hot0(-2147483647)); } catch (e) { report(e?.name ?? e); }
  try { report(hot0(-16)); } catch (e) { report(e?.name ?? e); }
  try { report(hot0(-2147483647)); } catch (e) { report(e?.name ?? e); }
}

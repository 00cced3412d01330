show("finally",
  () => { try { return 1; } finally { return 2; } },
  () => { let x = 1; try { return x; } finally { x = 2; } },
  () => { try { throw 1; } finally { return 2; } },
  () => { try { return 1; } finally { throw 2; } },
  () => { try { return 1; } finally { out: try { return 2; } finally { break out; } } },
  () => { try { try { throw 1; } catch (e) { throw e + 1; } finally { } } catch (e) { return e; } },
  () => { try { return 1; } catch { return 2; } finally { null.x; } },
  () => {
    let log = [];
    outer: for (let i = 0; i < 4; i++) {
      try {
        for (;;) {
          try {
            if (i == 0) continue outer;
            if (i == 1) break;
            break outer;
          } finally { log.push("in" + i); }
        }
        log.push("after");
      } finally { log.push("out" + i); }
    }
    return log;
  });
show("switch",
  () => [0, 1, 2, "1"].map(x => { let s = ""; switch (x) { case 0: s += 0; default: s += "d"; case 1: s += 1; break; case 2: s += 2; } return s; }),
  () => { let n = 0; for (let i = 0; i < 3; i++) { switch (i) { case 1: continue; } n++; } return n; },
  () => { switch (NaN) { case NaN: return 1; } });
show("loops",
  () => { let n = 0; do { if (++n < 3) continue; n += 10; } while (n < 3); return n; },
  () => { a: b: while (true) { c: { continue_: for (;;) break c; } break a; } return 1; },
  () => { let all = [], o = { b: 1, 2: 1, a: 1, 1: 1, __proto__: { c: 1, a: 1 } }; for (let k in o) { all.push(k); delete o.b; } return all; },
  () => { for (var k = 5 in null); return k; },
  () => { let o = {}; for (o.key in [7]); return o; },
  () => { let all = []; for (let c of "a𝒳b") all.push(c.length); return all; },
  () => { let a = [1], n = 0; for (let x of a) if (n++ < 2) a.push(x + 1); return a; },
  () => { let n = 0; for (const [a, b = 5] of [[1, 2], [3]]) n += a * b; return n; },
  () => { for (let x of {}); });

// An iterable that logs what is asked of it.
function counter(log, last, extra) {
  let count = 0;
  return { [Symbol.iterator]() { return this; },
    next() { log.push("next"); return { done: ++count > last, get value() { log.push("value"); return count; } }; },
    return() { log.push("return"); return {}; }, ...extra };
}
const logged = body => () => { const log = []; try { body(log); } catch (e) { log.push(e.name || e); } return log.join(); };
show("closing",
  logged(log => { for (const x of counter(log, 1)); }),
  logged(log => { for (const x of counter(log, 2)) break; }),
  logged(log => { outer: for (const x of [1, 2]) for (const y of counter(log, 2)) continue outer; }),
  logged(log => { for (const x of counter(log, 2)) try { return; } finally { log.push("finally"); } }),
  logged(log => { for (const x of counter(log, 2, { return() { throw "lost"; } })) throw "kept"; }),
  logged(log => { for (const x of counter(log, 2, { return() { throw "late"; } })) try { break; } catch { log.push("caught"); } }),
  logged(log => { for (const x of counter(log, 2, { return: () => 1 })) break; }),
  logged(log => { for (const x of counter(log, 2, { next() { throw "step"; } })); }));
show("patterns",
  logged(log => { const [, a] = counter(log, 3); }),
  logged(log => { const [a, b, c] = counter(log, 1); }),
  logged(log => { const [a, ...b] = counter(log, 2); log.push(b.length); }),
  logged(log => { [null.x] = counter(log, 2); }),
  () => { const { a, ["b"]: b, ...rest } = { a: 1, b: 2, c: 3, 0: 4 }; return rest; },
  () => ((first, ...[second, ...others]) => [first, second, others])(1, 2, 3, 4),
  () => (function () { "use strict"; var c; [c = arguments.length] = []; return c; })(1, 2));
show("spread",
  () => [0, ...[1, , 2], , ..."a\u{1f600}", ...new Uint8Array(1)].length,
  () => Math.max(1, ...[5, 2], 3), () => new Array(...[1, 2]), () => ({ ...null, ..."ab", ...{ get x() { return 1; } } }),
  () => [...1], () => [...{ length: 1.5, 0: "a", 1: "b", [Symbol.iterator]: [].values }],
  () => { const seen = []; for (const x of { length: 1.5, 0: "a", 1: "b", [Symbol.iterator]: [].values }) seen.push(x); return seen; },
  () => { class Odd extends Array { *[Symbol.iterator]() { yield "odd"; } } const [x] = Odd.of(1); return x; },
  () => { const a = [1, 2, 3]; return Array.from(a, x => (a.length < 5 && a.push(9), x)); });
function* echo() { let last; try { for (;;) last = yield last; } finally { yield "cleanup"; } }
const drive = (generator, ...steps) => steps.map(([method, value]) => { try { return generator[method](value); } catch (e) { return e.name || e; } });
show("generators",
  () => drive(echo(), ["next", 1], ["next", 2], ["return", 3], ["next"], ["next"]),
  () => drive(echo(), ["throw", "early"], ["next"]),
  () => drive((function* () { return [, yield 1, ...[yield 2]]; })(), ["next"], ["next", "a"], ["next", "b"]),
  () => drive((function* () { return yield* echo(); })(), ["next"], ["throw", "in"], ["next"]),
  () => { const g = (function* () { g.next(); })(); return drive(g, ["next"], ["next"]); },
  () => [...(function* self(n) { if (n) { yield* self(n - 1); yield n + arguments.length; } })(3)],
  () => [...(function* () { for (let i = 0; i < 3; i++) yield () => i; })()].map(f => f()),
  () => (function* (x = null.x) {})(), () => new echo(),
  logged(log => drive((function* () { [[][yield]] = counter(log, 2); })(), ["next"], ["return"])),
  logged(log => drive((function* () { yield* counter(log, 2); })(), ["next"], ["throw"])));
const tag = (strings, ...values) => [strings, strings.raw, values];
show("tags", () => tag`a${1}\u{${2}`, () => [1, 2].map(() => tag`x`[0]).reduce((a, b) => a === b), () => String.raw`\n${1}`);
show("a changed array iterator", () => {
  const walk = () => { const [a] = [1]; for (const b of [2]) return [a, b, ...[]]; };
  const before = walk(), prototype = Object.getPrototypeOf([].values()), next = prototype.next;
  prototype.next = function () { const result = next.call(this); result.value *= 10; return result; };
  return [before, walk()];
});

// Each of build's specializations, warmed up on the common case and then given the odd ones.
function show(v) { return Object.is(v, -0) ? "-0" : typeof v === "object" && v ? "object" : typeof v === "function" ? "function" : String(v); }
function drive(f, warm, odd) {
  var seen = [];
  for (var row of [warm, odd, warm]) for (var round = 0; round < 3; round++) for (var args of row) {
    try { var text = show(f.apply(null, args)); } catch (error) { text = error.name || error; }
    if (round === 2) seen.push(text);
  }
  print(seen.join(" "));
}
var object = {};
drive((a, b) => a == b, [[object, null], [undefined, null], [object, object], [object, {}]], [[0, null]]);
drive((a, b) => a != b, [[true, 1], [0.5, false]], [[null, 0], ["1", 1]]);
drive((a, b) => a == b, [["a", "a"], ["a", "b"]], [["1", 1]]);
drive(a => a == null, [[1], [null], ["x"]], [[undefined]]);
drive((a, b) => a < b, [[undefined, 1], [null, true], [1, 2.5]], [["a", "b"]]);
drive((a, b) => a + b, [[true, 1], [false, 2]], [[null, 1], [undefined, 1], ["a", 1]]);
drive((a, b) => [a / b, a % b, -a, +a, ~a, a ** 2].map(show).join(), [[6, 3]], [[-6, 3], [0, -1], [1, 0]]);
drive((a, b) => (a << b) ^ (a >> b) | a >>> b, [[1.5, 2], [true, null]], [[-1, 0], [NaN, 33]]);
drive(a => !a, [[0], ["x"], [null]], [[object]]);
drive(a => a ?? 1, [[0], [null]], [[undefined]]);
drive(a => typeof a, [[1], ["x"]], [[null], [show]]);
drive(a => `${a}`, [["x"]], [[1]]);
drive((a, i) => a[i], [[[1, , 3], 0], [[1, , 3], 1], [[1], 4]], [[[1], -1], ["ab", 1]]);
drive((a, i) => a[i], [[[1, 2], 0], [[1], 4]], [[[, 1], 0]]);
drive((a, i) => a[i], [[new Uint32Array([1, -1]), 0], [new Uint32Array(1), 3]], [[new Uint32Array([-1]), 0]]);
drive(i => { var a = [1, , 3]; a[i] = 9; return a.join(); }, [[0], [1], [3]], [[5], [-1]]);
drive(i => { var a = [1]; a[i] = 9; return a.join(); }, [[0], [1], [4]], [[-1]]);
drive((a, i) => a[i] += 1, [[[1], 0]], [[Object.freeze([1]), 0], [null, 0]]);
for (var Type of [Int8Array, Uint8ClampedArray, Uint16Array, Float32Array, Float64Array]) {
  var typed = new Type(2);
  drive(Type === Int8Array ? (a, i, x) => (a[i] = x, a[i]) : Type === Uint8ClampedArray ? (a, i, x) => (a[i] = x, a[i])
    : Type === Uint16Array ? (a, i, x) => (a[i] = x, a.length) : Type === Float32Array ? (a, i, x) => (a[i] = x, a[i]) : (a, i, x) => (a[i] = x, a[i]),
    [[typed, 0, 300.1], [typed, 1, 3], [typed, 2, 1]], [[typed, 0, undefined], [typed, -1, true]]);
}
drive((s, i) => s.charCodeAt(i) + s.length, [["abc", 1]], [["abc", 3], ["abc", -1]]);
drive(x => { var a = []; return a.push(x) + a.push(x) + a.length; }, [[1]], [["x"]]);
drive(x => [Math.abs(x), Math.floor(x), Math.ceil(x), Math.round(x), Math.trunc(x), Math.sign(x)].map(show).join(), [[2], [-3]], [[-0.2], [-2147483648], [NaN]]);
drive(x => Math.floor(x) + Math.sqrt(x) + Math.fround(x) + Math.clz32(x) + Math.imul(x, 3) + Math.pow(x, 2), [[2.25]], [[null], ["4"]]);
drive((a, b) => Math.min(a, b) + Math.max(a, b), [[1, 2]], [[0.5, NaN], [-0, -0]]);
drive(o => o.x, [[{ x: 1 }], [{ y: 1, x: 2 }], [Object.create({ x: 3 })], [{}]], [[null], [1]]);
drive(make => { var o = make(); o.x = 5; return o.x; }, [[() => ({ x: 1 })], [() => ({})], [() => Object.create({ x: 1 })]], [[() => Object.freeze({})]]);
class Base { constructor(r) { this.a = 1; if (r) return r; } get() { return this.a; } }
class Derived extends Base { b = 2; constructor(r, own) { super(r); if (own) return own; } get() { return super.get() + this.b; } }
drive((r, own) => new Derived(r, own).b, [[]], [[{}], [0, { b: 7 }], [0, 1]]);
drive(() => new Derived().get(), [[]], []);
function Either(r) { this.a = 1; return r; }
drive(r => new Either(r).a, [[1], [{ a: 2 }]], [[null]]);
function sloppy(a, b) { return this.x + a + b; }
drive((o, a) => sloppy.call(o, a), [[{ x: 1 }, 2]], [[1, 2]]);
function self() { "use strict"; return this; }
drive(() => self.call(), [[]], []);
drive(a => { var [x, y = 5] = a, { length } = a; for (var z of a) x += z; return x + y + length; }, [[[1, 2]], [[1]]], [["ab"], [null]]);
drive(n => { var fs = []; for (let i = 0; i < n; i++) fs.push(() => i++); return fs[0]() + fs[0]() + fs[n - 1](); }, [[3]], [[0]]);
var counter = 0; let lexical = 0; const fixed = 1;
drive(x => { counter += x; lexical += x; return counter + lexical + fixed + typeof missing; }, [[1]], [[0.5]]);
function risky(x) { if (x & 1) throw "odd"; return x.toFixed(x); }
function middle(x) { try { return risky(x); } finally { counter++; } }
drive(n => { var s = ""; for (var i = 0; i < n; i++) try { s += middle(i); } catch (e) { s += e; continue; } return s; }, [[4]], [[0]]);
function sum(a) { var s = 0; for (var i = 0; i < a.length; i++) s += a[i]; return s; }
drive(a => 1 + sum(a) * (2 + sum(a)), [[[1, 2, 3]]], [[[1, 0.5]], [[1, "x"]]]);
drive(n => { var s = 0; outer: for (var i = 0; i < n; i++) { if (i & 1) for (var j = 0; j < 30; j++) { if (j > 20 + i) continue outer; for (var k = 0; k < 3; k++) { s += k; if (s > 999) break outer; } } s ^= i; } return s; }, [[14]], [[99]]);
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
drive(fib, [[6]], [[2.5]]);

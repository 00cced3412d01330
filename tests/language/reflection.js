const s = Symbol("s");
show("symbols", () => [typeof s, s.description, Symbol().description, Symbol.for("k") === Symbol.for("k"), Symbol.keyFor(s)], () => s + "", () => +s,
  () => Reflect.ownKeys({ [s]: 1, b: 2, 1: 3 }), () => Object.keys({ [s]: 1 }), () => ({ [s]() {} })[s].name,
  () => { const o = { [Symbol.toPrimitive]: hint => hint }; return [`${o}`, o + "", o < "o"]; }, () => String({ [Symbol.toStringTag]: "T" }),
  () => 2 instanceof { [Symbol.hasInstance]: n => n % 2 == 0 }, () => ({ "\ufdd0iterator": 1 })[Symbol.iterator], () => [][`\ufdd0iterator`], () => []["\ufdd0iterator"]);
class Box {
  #value; static #count = 0;
  constructor(value) { this.#value = value; Box.#count++; }
  get #double() { return this.#value * 2; } set #double(x) { this.#value = x / 2; } #method() {}
  static read(box) { box.#double += 2; return [box?.#value, box.#method.name, Box.#count]; }
  static has(thing) { return #value in thing; } static overwrite(box) { box.#method = 1; }
}
show("private names", () => Box.read(Object.freeze(new Box(1))), () => Box.read(Object.create(new Box(1))), () => Box.has(new Proxy(new Box(), {})), () => Box.has(1),
  () => Box.overwrite(new Box()), () => Reflect.ownKeys(new Box()),
  () => { const [A, B] = [0, 1].map(() => class { #x; static has(o) { return #x in o; } }); return [A.has(new A()), A.has(new B())]; },
  () => { class Stamp extends (function (o) { return o; }) { #x; } const o = {}; new Stamp(o); new Stamp(o); });
const trapped = (target, body) => () => {
  const log = [];
  body(new Proxy(target, new Proxy({}, { get(_, trap) { log.push(trap); } })));
  return log.join();
};
show("traps", trapped({}, p => p.x = 1), trapped([1], p => [...p]), trapped({ a: 1 }, p => ({ ...p })), trapped({}, p => 0 in Object.create(p)),
  trapped(function () {}, p => new p() instanceof p), trapped({}, p => Object.freeze(p)), trapped([], p => Object.setPrototypeOf([], p)[5]));
show("invariants", () => new Proxy(Object.freeze({ x: 1 }), { get: () => 2 }).x, () => Reflect.ownKeys(new Proxy({}, { ownKeys: () => ["a", "a"] })),
  () => { const { proxy, revoke } = Proxy.revocable(() => {}, {}); revoke(); return typeof proxy + Array.isArray(proxy); },
  () => new Proxy({}, { getPrototypeOf: () => Array.prototype }) instanceof Array, () => Reflect.construct(Map, [], Set) instanceof Set);
const evaluate = eval;
show("code from text", () => Function("a", "b = 2", "return a + b")(1), () => String(Function("a", "b")), () => Function("/*", "*/){"), () => Function("}, function () {"),
  () => Function("return typeof anonymous")(), () => [...(function* () {}).constructor("yield 1")()],
  () => ["1; var a", "1; if (0);", "2; do { 3; break } while (0)", "try { 4 } finally { 5 }", "'text'"].map(evaluate),
  () => (evaluate("var made = 1; let kept"), evaluate("'use strict'; var strict"), [typeof kept, typeof strict, delete globalThis.made]));

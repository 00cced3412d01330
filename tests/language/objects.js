const describe = Object.getOwnPropertyDescriptor;
show("making", () => [typeof Object(1), Object(null), new Object()], () => Object.create({ a: 1 }, { b: { value: 2, enumerable: true } }),
  () => Object.create(1), () => Object.assign({ a: 1 }, null, "x", { a: 2 }), () => Object.fromEntries([["a", 1]]));
show("listing", () => Object.keys({ b: 1, 1: 1, a: 1 }), () => Object.values("ab"), () => Object.entries({ a: 1 }),
  () => Object.getOwnPropertyNames([1]), () => Object.keys(null), () => Object.getOwnPropertyDescriptors({ a: 1 }));
show("defining", () => describe(Object.defineProperty({}, "a", {}), "a"), () => describe({ get a() {} }, "a"),
  () => describe([], "length"), () => describe({}, "a"), () => Object.defineProperty({}, "a", { get() {}, value: 1 }),
  () => Object.defineProperty({}, "a", { get: 1 }), () => Object.defineProperty(Object.freeze({ a: 1 }), "a", { value: 2 }),
  () => Object.defineProperties({}, { a: { get: () => 1, enumerable: true } }));
const levels = o => [Object.isExtensible(o), Object.isSealed(o), Object.isFrozen(o)];
show("integrity", () => levels({}), () => levels(Object.preventExtensions({ a: 1 })), () => levels(Object.seal([1])),
  () => levels(Object.freeze({ a: 1, get b() {} })), () => levels(1), () => { "use strict"; Object.freeze([1])[0] = 2; });
show("prototypes", () => Object.getPrototypeOf(1) === Number.prototype, () => Object.setPrototypeOf({}, { a: 1 }).a,
  () => { let o = {}; Object.setPrototypeOf(o, Object.create(o)); }, () => { let o = {}; o.__proto__ = [1]; return o.length; },
  () => [Array.prototype.isPrototypeOf([]), "a".hasOwnProperty(0), [].propertyIsEnumerable("length"), Object.hasOwn({ a: 1 }, "a")],
  () => { let o = {}; o.__defineGetter__("a", () => 1); return o; });
show("tags", () => [undefined, null, 1, "", true, [], {}, show, new Error(), new Date(), Math, new Int8Array(), new ArrayBuffer(), (function () { return arguments; })()]
  .map(x => Object.prototype.toString.call(x).slice(8, -1)));
show("same value", () => [Object.is(NaN, NaN), Object.is(0, -0), Object.is(1, 1.5 - 0.5), Object.is("ab", "a" + "b")]);

// The expected output is what JavaScriptCore and SpiderMonkey print.
function attempt(f) { try { return f(); } catch (e) { return e.name; } }
function keys(o) { var all = []; for (var k in o) all.push(k); return all.join(); }

(function cachesFollowPrototypes() {
  var top = { x: 1 }, middle = Object.create(top), o = Object.create(middle), seen = [];
  function look() { seen.push(o.x, o.y); }
  look(); top.x = 2; look(); middle.x = 3; look(); top.y = 4; look(); delete middle.x; look();
  Object.defineProperty(top, "x", { get() { return this === o; } }); look();
  Object.setPrototypeOf(middle, { x: 5 }); look();
  print(seen.join());
})();

(function cachedAddsMeetSettersAndFreezing() {
  function F() { this.x = 1; }
  new F(); new F();
  Object.defineProperty(F.prototype, "x", { set(v) { this.y = v; }, configurable: true });
  print(keys(new F()));
  Object.defineProperty(F.prototype, "x", { value: 9 });
  print(new F().x);
  function store(o) { "use strict"; o.x = 2; return o.x; }
  print(store({ x: 1 }), attempt(() => store(Object.freeze({ x: 1 }))), store({}), attempt(() => store(Object.seal({}))));
  F.prototype = { x: 0, z: 3 };
  print(new F().z, new F() instanceof F, new (F.bind())() instanceof F.bind());
})();

(function dictionariesKeepTheirOrder() {
  var o = {};
  for (var i = 0; i < 1500; i++) o["k" + i] = i;
  for (var i = 2; i < 1499; i++) delete o["k" + i];
  o.k5 = o[7] = o.k0 = 1;
  Object.preventExtensions(o).more = 1;
  print(keys(o), keys(Object.create(o, { k1: {}, own: { enumerable: true } })));
})();

(function lengthStopsAtFixedElements() {
  var a = [0, 1, 2, 3];
  Object.defineProperty(a, 1, { configurable: false });
  a.length = 0;
  print(a.length, a.join());
  Object.defineProperty(a, "length", { writable: false });
  a[5] = 1;
  print(a.length, a[5], attempt(() => a.push(1)));
  var b = [1];
  b[4294967294] = 2; b[4294967295] = 3;
  print(b.length, keys(b));
  b.length = 1; b.push(4);
  print(keys(b));
})();

(function argumentsAliasParameters(a, b, c) {
  arguments[0] = 10; b = 20; c = 30;
  print(a, arguments[1], arguments[2], arguments.length);
  delete arguments[0]; arguments[0] = 11;
  Object.defineProperty(arguments, 1, { writable: false }); b = 21;
  print(a, arguments[1], Math.max.apply(null, arguments), keys(arguments));
})(1, 2);

(function closuresMakeTheirPropertiesLate() {
  function f(a, b) { "use strict"; }
  f.extra = 1;
  print(Object.getOwnPropertyNames(f).sort(), f.length, f.prototype.constructor === f);
  var g = () => 1;
  print(delete g.name, g.hasOwnProperty("name"), "prototype" in g, Object.isFrozen(Object.freeze(function () {})));
})();

(function typedArraysShareBytes() {
  var buffer = new ArrayBuffer(8), bytes = new Uint8Array(buffer).fill(255), doubles = new Float64Array(buffer);
  print(doubles[0], typeof doubles[0], doubles[1], doubles[-1]);
  bytes["1.5"] = bytes[9] = bytes.name = 1;
  print(keys(bytes), delete bytes[0], delete bytes[9]);
  bytes.set([1, 2, 3, 4]);
  new Uint16Array(buffer).set(bytes.subarray(0, 4));
  print(bytes.join(), bytes.copyWithin(1, 0, 3).slice(0, 4).join(), Uint8ClampedArray.of(0.5, 1.5, -1, 300, NaN).join());
  print(attempt(() => new Int32Array(buffer, 2)), attempt(() => new Int32Array(buffer, 12)), attempt(() => Int8Array(1)));
})();

(function globalsAreProperties() {
  function read() { return attempt(() => changing); }
  var seen = [read()];
  globalThis.changing = 1; seen.push(read());
  Object.defineProperty(globalThis, "changing", { get() { return 2; } }); seen.push(read());
  Object.defineProperty(globalThis, "changing", { value: 3, writable: false }); changing = 4; seen.push(read());
  delete globalThis.changing; seen.push(read());
  Object.prototype.changing = 5; seen.push(read()); delete Object.prototype.changing;
  print(seen.join());
})();

(function literalsMayReachBelowThemselves() {
  var o = {}, k = "a";
  o[k] = {}; o.b = o[k].c = { d: {}, e: o.f = {} };
  print(keys(o), keys(o.b));
})();

(function holesLookAtPrototypes() {
  function load(a, i) { return a[i]; }
  function store(a, i) { a[i] = "own"; return a[i]; }
  print(load([, 1], 0), store([], 0), load("ab", 2));
  Object.defineProperty(Array.prototype, 0, { get() { return "inherited"; }, set(v) {} });
  Object.prototype[2] = "far";
  print(load([, 1], 0), store([], 0), store([, 1], 0), load("ab", 2), load(new Int8Array(1), 2));
})();

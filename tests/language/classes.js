class Base {
  made = new.target;
  constructor(x) { this.x = x; this.by = new.target.name; }
  get double() { return this.x * 2; }
  set double(value) { this.x = value / 2; }
  hello() { return "base"; }
  static create() { return new this(1); }
}
class Derived extends Base {
  y = this.x + 1;
  ["z" + 1] = () => this.y;
  static count = 1;
  static { this.count++; }
  constructor(x) { const up = () => super(x + 1); up(); }
  hello() { return (() => super.hello())() + { inner: super.double }.inner; }
  bump() { super.double += 2; return super["double"]++; }
  static create() { return super.create().x; }
}
class Forwarding extends Derived { last = 1; }
show("instances", () => new Base(1), () => new Forwarding(1), () => new Derived(1).z1(), () => Derived.count);
show("super", () => new Derived(1).hello(), () => new Derived(1).bump(), () => Forwarding.create(),
  () => ({ __proto__: { m() { return this.v; } }, v: 1, m() { return super.m() + 1; } }).m(),
  () => ({ m() { delete super.x; } }).m());
show("misuse",
  () => Base(),
  () => new (class extends Base { constructor() {} })(),
  () => new (class extends Base { constructor() { this.x; super(); } })(),
  () => new (class extends Base { constructor() { super(); super(); } })(),
  () => new (class extends Base { constructor() { try { return 1; } catch { return {}; } } })(),
  () => new (class extends null {})(),
  () => class extends 1 {},
  () => new (() => {})(),
  () => new (new Base().hello)(),
  () => new (class A { constructor() { A = 1; } })());
show("results",
  () => new (class extends Base { constructor() { return { a: 1 }; } })(),
  () => new (class extends Base { constructor() { try { return; } finally { super(3); } } })().x,
  () => new (function () { this.a = 1; return 2; })(),
  () => new (class extends class { constructor() { return Object.freeze({}); } } { field; })());
show("built-in parents",
  () => { class List extends Array {} let list = new List(1, 2); list.push(3); return [list instanceof List, list, list.map(x => x) instanceof List]; },
  () => { class Oops extends RangeError {} let e = new Oops("m"); return [e instanceof Oops, String(e)]; },
  () => new (class extends Number {})(5) + 1,
  () => new (class extends Object { a = 1; })(5));
show("this", function () { return typeof this; }, function () { "use strict"; return this; },
  () => (function () { return typeof this; }).call(1), () => Object.keys(Base.prototype));

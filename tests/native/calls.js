// Calls between native code: missing and extra arguments, `arguments`, classes, and the stack limit.
function three(a, b, c) { return [a, b, c].join(); }
function count() { return arguments.length + ":" + arguments[arguments.length - 1]; }
function keep(a) { "use strict"; return arguments; }
function aliased(a, b) { a = 7; return arguments[0] + "," + b; }
function Point(x, y) { this.x = x; this.y = y; }
function Replaced() { return [new.target === Replaced]; }
class Base { constructor(x) { this.x = x; } method() { return this.x; } }
class Derived extends Base { constructor(x, y) { super(x); this.y = y; } }
var arrow = x => x;
var callees = [three, count, keep, aliased, Point, Replaced, Base, Derived, arrow, Math.max, three.bind(null, 1), 5, "f", {}];

function call0(f) { return f(); }
function call2(f, x) { return f(x, [x]); }
function call9(f, x) { return f(x, 1, 2, 3, 4, 5, 6, 7, "last"); }
function make(f, x) { return new f(x, 2); }
function attempt(how, f, x) {
  try { return how(f, x); } catch (error) { return error.name; }
}
function describe(value) {
  return typeof value == "object" ? Object.keys(value).map(key => key + "=" + value[key]).join() : value;
}
for (var round = 0; round < 80; round++)
  for (var f of callees)
    for (var how of [call0, call2, call9, make]) {
      var result = attempt(how, f, round);
      if (round == 79) print(describe(result));
    }

var deepest = 0;
function step(n) { return dive(n + 1) + 1; }
function dive(n) { deepest = n; return n == limit ? 0 : step(n); }
var limit = 200;
dive(0);
limit = -1;
try { dive(0); } catch (error) { print(error.name, deepest); }

// The arguments object is made only if `apply` is not all that happens to it.
function forward(a) { return target.apply(this, arguments); }
function twice() { return target.apply(1, arguments) + "/" + target.apply(2, arguments); }
function late(n) { var sum = n + 1000; return sum + ":" + target.apply(null, arguments); }
var spy = { apply(self, list) { return (list[0] += "!") + list.length; } };
for (var target of [three, count, Math.max, spy, Base, function () { throw arguments.length; }, three])
  for (round = 0; round < 100; round++) {
    result = [() => forward(), () => forward(round, 2), () => forward(1, 2, 3, 4, 5, 6, 7, 8, 9), () => twice("a"), () => late(round < 99 ? 1 : 2147483647, 5)].map(how => attempt(how));
    if (round == 99) print(result);
  }

function isa(value, type) { return value instanceof type; }
function Broken() {}
Broken.prototype = 3;
var types = [Point, Point, Base, Derived, Broken, Point.bind(null), Array, arrow, {}, null];
var values = [new Point(1, 2), new Derived(1, 2), [], Object.create(null), "s", 5, null];
for (round = 0; round < 100; round++) isa(values[round % 7], Point);
for (var type of types) print(values.map(value => attempt(() => isa(value, type))));

// More shapes than a site's own cache holds, and a prototype that changes under them.
function read(object) { return object.shared; }
var parent = { shared: 1 }, children = [];
for (round = 0; round < 90; round++) (children[round] = Object.create(parent))["own" + round] = round;
for (var change of [() => 0, () => (parent.shared = 2), () => delete parent.shared, () => Object.defineProperty(parent, "shared", { get: () => 3 })]) {
  change();
  print(children.concat(children).map(read).reduce((a, b) => a + b));
}

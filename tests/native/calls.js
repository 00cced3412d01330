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

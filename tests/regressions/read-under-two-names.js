// A prototype is first read as an unknown object, and a `new` then shows which it is. What was known of its methods
// was lost, since the reference read them again under the constant's name.
function Vector(x) { this.x = x; }
Vector.prototype = { scale(a, k) { return new space.Vector(a.x * k); }, add(a, b) { return new space.Vector(a.x + b.x); } };
var space = { Vector };
function hot(a) {
  const sum = space.Vector.prototype.add(a, space.Vector.prototype.scale(a, 2));
  return space.Vector.prototype.add(sum, a).x;
}
function is(value, kind) { return value instanceof kind; }
const one = new Vector(1);
print(hot(one), is(one, Vector), is(space, Vector));
print(hot(one), is(one, Vector), is(space, Vector));
print(hot(one), is(one, Vector), is(space, Vector));

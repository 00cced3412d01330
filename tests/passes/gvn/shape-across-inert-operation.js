// Ordering two strings runs no script, so the object still has its shape.
// removes one: guard_shape
function f(point, a, b) {
  var x = point.x;
  return typeof a < typeof b ? x : point.y;
}
for (var round = 0; round < 20; round++) f({ x: 1, y: 2 }, round & 1 ? 1 : "one", round & 1 ? "one" : 1);

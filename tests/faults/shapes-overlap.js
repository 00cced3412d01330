// The first load allows two shapes, and the second only one of them.
function f(point, deep) {
  var x = point.x;
  return deep ? point.y : x;
}
var flat = { x: 1, y: 2 }, other = { x: 3, z: 4 };
for (var round = 0; round < 2000; round++) round & 1 ? f(flat, true) : f(other, false);
print(f(other, true));

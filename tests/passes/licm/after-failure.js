// A guard that failed when hoisted stays, and so does its load.
// in loops
// failed: hoisted
// unchanged
// keeps: guard_shape
// keeps: load_slot
function f(point, n) {
  for (var total = 0, i = 0; i < n; i++) total += point.x * point.y;
  return total;
}
for (var round = 0; round < 20; round++) f({ x: 2, y: 3 }, round);

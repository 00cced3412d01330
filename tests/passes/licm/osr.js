// Guards leave an OSR loop too.
// osr
// in loops
// removes: guard_shape
// removes: load_slot
function f(point, n) {
  for (var total = 0, i = 0; i < n; i++) total += point.x * point.y;
  return total;
}
for (var round = 0; round < 20; round++) f({ x: 2, y: 3 }, round);

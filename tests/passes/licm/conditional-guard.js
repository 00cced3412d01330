// Not every trip runs the guard, so it may not hold.
// in loops
// unchanged
// keeps: guard_shape
// keeps: load_slot
function f(point, n) {
  for (var total = 0, i = 0; i < n; i++) if (i & 1) total += point.x;
  return total;
}
for (var round = 0; round < 20; round++) f({ x: 2 }, round);

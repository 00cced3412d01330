// The store may be to the same object. Its shape cannot change.
// in loops
// removes: guard_shape
// keeps: load_slot
function f(a, b, n) {
  for (var i = 0; i < n; i++) b.x = a.x + 1;
}
for (var round = 0; round < 20; round++) f({ x: 2 }, { x: 0 }, round);

// An element leaves the loop together with its bounds check.
// in loops
// removes: guard_bounds
// removes: load_element
function f(list, k) {
  for (var total = 0, i = 0; i < 3; i++) total += list[k];
  return total;
}
for (var round = 0; round < 20; round++) f([1, 2], round & 1);

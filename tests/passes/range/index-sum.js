// `i` is never negative, so a sum that overflows wraps to a negative number, and fails the bounds check.
// in loops
// removes: overflow
// keeps: guard_bounds
function f(bytes, shift) {
  for (var bits = 0, i = 0; i < 4; i++) bits ^= bytes[i + shift];
  return bits;
}
for (var round = 0; round < 20; round++) f(new Uint8Array(4), 0);

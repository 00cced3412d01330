// An OSR value may be negative, so the bounds check stays.
// osr
// keeps: guard_bounds
// removes: add_i32(overflow)
function f(bytes) {
  for (var bits = 0, i = 0; i < bytes.length; i++) bits ^= bytes[i];
  return bits;
}
f(new Uint8Array(100));

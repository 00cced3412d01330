// The loop's test and the phi's claim make both checks needless.
// removes: guard_bounds
// removes: add_i32(overflow)
// adds: claim
function f(bytes) {
  for (var bits = 0, i = 0; i < bytes.length; i++) bits ^= bytes[i];
  return bits;
}
for (var round = 0; round < 20; round++) f(new Uint8Array(4));

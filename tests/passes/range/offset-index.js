// The test is of `i`, not of `i + shift`.
// keeps: guard_bounds
function f(bytes, shift) {
  for (var bits = 0, i = 0; i < bytes.length; i++) bits ^= bytes[i + shift];
  return bits;
}
for (var round = 0; round < 20; round++) f(new Uint8Array(4), 0);

// The store must not run again, as it would if the bounds check resumed at the sum.
// unchanged
// keeps: overflow
function f(bytes, i, j) {
  bytes[0] = 1;
  var index = (i & 255) + j;
  bytes[0] ^= 1;
  return bytes[index];
}
for (var round = 0; round < 20; round++) f(new Uint8Array(4), 1, 2);

// The product may pass 2^53, where a double loses its low bits.
function f(a, b) {
  return (a * b) | 0;
}
for (var round = 0; round < 2000; round++) f(round, 3);
print(f(2147483647, 2147483647));

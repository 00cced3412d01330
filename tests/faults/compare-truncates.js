// A sum that overflows is still greater than 0.
function f(a, b) {
  return a + b > 0;
}
for (var round = 0; round < 2000; round++) f(round, 3);
print(f(2147483647, 1));

// A guard stands between the sum and its truncation, and the cold path returns the sum.
function f(a, b, exact) {
  var sum = a + b;
  if (exact) return sum;
  return sum | 0;
}
for (var round = 0; round < 2000; round++) f(round, 3, false);
print(f(2147483647, 1, true));

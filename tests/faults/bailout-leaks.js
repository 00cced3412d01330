// The new array is owned when the guard on the sum fails.
function f(n) {
  var item = [n];
  return [item, n + 1];
}
for (var round = 0; round < 2000; round++) f(round);
print(f(2147483647).length);

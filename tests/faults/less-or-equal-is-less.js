// The test lets through the largest int32, whose successor overflows.
function f(n, limit) {
  return n <= limit ? n + 1 : 0;
}
for (var round = 0; round < 2000; round++) f(round, 1000);
print(f(2147483647, 2147483647));

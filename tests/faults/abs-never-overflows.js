// The absolute value of the smallest int32 is no int32.
function f(n) {
  return Math.abs(n | 0);
}
for (var round = 0; round < 2000; round++) f(-round);
print(f(-2147483648));

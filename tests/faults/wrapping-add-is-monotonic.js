// The sum of two naturals is negative when it wraps, and then no unsigned number.
function f(a, b) {
  return (((a & 0x7fffffff) + (b & 0x7fffffff)) | 0) >>> 0;
}
for (var round = 0; round < 2000; round++) f(round, 5);
print(f(2147483647, 1));

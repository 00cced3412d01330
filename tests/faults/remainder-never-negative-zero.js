// A negative multiple of 16 leaves -0.
function f(n) {
  return n % 16;
}
for (var round = 0; round < 2000; round++) f(round);
print(1 / f(-48));

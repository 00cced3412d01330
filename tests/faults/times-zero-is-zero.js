// A negative number times 0 is -0.
function f(n) {
  return n * 0;
}
for (var round = 0; round < 2000; round++) f(round);
print(1 / f(-1));

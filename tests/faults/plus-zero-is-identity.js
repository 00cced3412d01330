// -0 plus 0 is 0.
function f(x) {
  return x + 0;
}
for (var round = 0; round < 2000; round++) f(round + 0.5);
print(1 / f(-0));

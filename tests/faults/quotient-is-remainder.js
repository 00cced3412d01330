// One division gives both results.
function f(n, d) {
  return n % d === 0 ? n / d : n;
}
for (var round = 0; round < 2000; round++) f(round, 3);
print(f(12, 4));

// The first sum is no float32, so the second must be done in doubles.
function f(a, b, c) {
  return Math.fround(Math.fround(a) + Math.fround(b) + Math.fround(c));
}
for (var round = 0; round < 2000; round++) f(round + 0.5, 0.25, 0.125);
print(f(16777216, 1, 1));

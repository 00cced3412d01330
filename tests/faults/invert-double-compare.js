// With a NaN, `x < limit` and `x >= limit` are both false.
function f(x, limit) {
  return !(x < limit);
}
for (var round = 0; round < 2000; round++) f(round + 0.5, 40.5);
print(f(NaN, 1.5));

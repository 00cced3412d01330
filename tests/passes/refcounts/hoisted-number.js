// The loop keeps only the unboxed form of the hoisted load, so its poll forces no count.
// never: retain
function f(point, n) {
  for (var total = 0, i = 0; i < n; i++) total += point.x;
  return total;
}
for (var round = 0; round < 20; round++) f({ x: 2 }, round);

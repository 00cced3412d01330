// The phi for `scale` is an int32 on one edge and a fraction on the other.
function f(n, halve) {
  var scale = n & 255;
  if (halve) scale = scale * 0.5;
  return scale;
}
for (var round = 0; round < 2000; round++) f(round, round & 1);
print(f(3, 0), f(3, 1));

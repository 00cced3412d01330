// `a` is assigned between two guards, and is live at both.
function f(a, b) {
  var square = b * b, old = a;
  a = square;
  return [square * b, a, old];
}
for (var round = 0; round < 2000; round++) f(round, 3);
print(f(1, 1 << 15));

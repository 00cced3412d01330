// The string dies on one edge of the branch.
function f(n) {
  var item = "item " + n;
  return n & 1 ? item : null;
}
for (var round = 0; round < 2000; round++) f(round);
print(f(2));

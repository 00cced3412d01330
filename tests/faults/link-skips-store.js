// Each edge into the merge has a store of its own.
function f(up) {
  var step;
  if (up) step = 1;
  else step = -1;
  return step;
}
for (var round = 0; round < 2000; round++) f(round & 1);
print(f(0), f(1));

// Two values get the same guard, and the second is used again in a later block.
function f(point, twice) {
  var x = point.x, y = point.y, total = x + y;
  for (var i = 0; i < twice; i++) total ^= y;
  return total;
}
for (var round = 0; round < 2000; round++) f({ x: round, y: 7 }, round & 3);
print(f({ x: 1, y: 2 }, 1));

// Two values get the same guard on the way into the loop, and the second is used again after it.
function f(point) {
  var x = point.x, y = point.y, start = y;
  for (var i = 0; i < 4; i++) {
    x += i;
    y -= i;
  }
  return start;
}
for (var round = 0; round < 2000; round++) f({ x: round, y: 7 });
print(f({ x: 1, y: 2 }));

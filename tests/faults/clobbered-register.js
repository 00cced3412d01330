// Every register is in use at the guard.
function weigh(point, n) {
  var a = n + 1, b = n + 2, c = n + 3, d = n + 4, e = n + 5, f = n + 6, g = n + 7, h = n + 8;
  return point.x + (a ^ b) + (c ^ d) + (e ^ f) + (g ^ h);
}
var sum = 0;
for (var i = 0; i < 300; i++) sum += weigh({ x: i }, i);
print(sum);

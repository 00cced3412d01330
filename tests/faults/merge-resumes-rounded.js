// The sum is only ever rounded, but a bailout before the call of `round` needs it whole.
var round = Math.fround;
function f(c, a, b) {
  a = Math.fround(a);
  b = Math.fround(b);
  var r = c ? a + b : a * b;
  return round(r);
}
for (var trip = 0; trip < 2000; trip++) f(trip & 1, trip + 0.5, 0.1);
round = Number;
print(f(1, 16777216, 0.5));

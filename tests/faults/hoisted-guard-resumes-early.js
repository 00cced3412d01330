// A store comes before the loop, and must not be repeated when a hoisted guard fails.
function f(counter, point) {
  counter.n++;
  var total = 0;
  for (var i = 0; i < 4; i++) total += point.x;
  return total;
}
var counter = { n: 0 };
for (var round = 0; round < 2000; round++) f(counter, { x: 1 });
print(f(counter, { y: 0, x: 1 }), counter.n);

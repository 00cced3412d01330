// The sum overflows only after many trips.
function f(n) {
  var total = 0;
  for (var i = 0; i < n; i++) total += 1000000;
  return total;
}
for (var round = 0; round < 2000; round++) f(4);
print(f(3000));

function count(n) {
  var trips = 0;
  for (var i = 0; i < n; i++) trips++;
  return trips;
}
var sum = 0;
for (var k = 0; k < 300; k++) sum += count(5);
print(sum);

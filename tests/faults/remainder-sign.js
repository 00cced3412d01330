function low(n) {
  return n % 8;
}
var sum = 0;
for (var i = 1; i < 300; i++) sum += low(i);
print(sum, low(-13));

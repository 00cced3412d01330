function swaps(count) {
  var a = 1, b = 2;
  for (var i = 0; i < count; i++) {
    var old = a;
    a = b;
    b = old;
  }
  return a * 10 + b;
}
var sum = 0;
for (var i = 0; i < 300; i++) sum += swaps(i & 3);
print(sum);

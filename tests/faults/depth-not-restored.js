function nest(n) { return n == 0 ? 0 : nest(n - 1) + 1; }
var sum = 0;
for (var i = 0; i < 3000; i++) sum += nest(20);
print(sum);

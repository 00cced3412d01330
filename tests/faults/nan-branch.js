function below(a, b) {
  if (a < b) return 1;
  return 2;
}
var sum = 0;
for (var i = 0; i < 300; i++) sum += below(i + 0.5, 20.25) + below(0.5, i + 0.25);
print(sum, below(NaN, 1.5), below(1.5, NaN));

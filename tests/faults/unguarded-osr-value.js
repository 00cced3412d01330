// The loop is entered by OSR, where only a guard can show that `total` is a number.
function f(total, n) {
  for (var i = 0; i < n; i++) total += i;
  return total;
}
print(f(0, 20000), f(0.5, 20000));

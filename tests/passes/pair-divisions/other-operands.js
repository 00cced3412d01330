// One division has another dividend, and one a constant divisor.
// unchanged
function f(n, m, d) {
  return n % d + m / d + n % 7 + n / 7;
}
for (var round = 1; round < 20; round++) f(7 * round, 3 * round, 3);

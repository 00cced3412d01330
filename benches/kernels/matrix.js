// Multiplies square matrices held in Float64Arrays.
function multiply(out, a, b, n) {
  for (var i = 0; i < n; i++)
    for (var j = 0; j < n; j++) {
      var sum = 0;
      for (var k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      out[i * n + j] = sum;
    }
}
function trace(rounds) {
  var n = 100, a = new Float64Array(n * n), b = new Float64Array(n * n), out = new Float64Array(n * n), sum = 0;
  for (var i = 0; i < n * n; i++) (a[i] = (i % 17) / 8), (b[i] = (i % 13) / 4);
  for (i = 0; i < rounds; i++) {
    multiply(out, a, b, n);
    sum += out[i % (n * n)];
  }
  return sum;
}
print(trace(Math.ceil(400 * SHARE)));

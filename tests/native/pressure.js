// More live values than registers, across calls, rare paths and bailouts.
function outside(x) { return [x].concat([1]).length; }
function crowded(n, x) {
  var a = n + 1, b = n * 3, c = n ^ 5, d = n << 2, e = n - 9, f = n >> 1, g = n % 7, h = (n / 3) | 0;
  var i = a + b, j = c - d, k = e * f, l = g | h, m = ~n, o = n & 12, p = n > 40, q = [n];
  var A = x + 0.5, B = x * 1.5, C = x / 3, D = x - 0.25, E = A * B, F = C + D, G = -x, H = Math.abs(x);
  var I = Math.sqrt(H), J = E - F, K = G * G, L = x % 3, M = Math.floor(x), N = Math.min(A, B), O = I + J, P = K + L;
  for (var trip = 0; trip < 3; trip++) {
    var old = a; a = b; b = c; c = old;
    var OLD = A; A = B; B = C; C = OLD;
    q = [q[0] + outside(trip) + ((x * 1e19) | 0)];
    d = d + n;
  }
  return [a, b, c, d, e, f, g, h, i, j, k, l, m, o, p, q, A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P].join();
}
var length = 0;
for (var n = 10; n < 150; n++) length += crowded(n, n * 0.37).length;
print(length, crowded(77, 2.25));
print(crowded(500000000, -3.5));
print(crowded(3, "4"));

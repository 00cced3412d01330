// OSR values are guarded to the types that the back edge brings.
// osr
// adds: speculative_phi
// adds: phi(int32)
// adds: phi(float64)
function f(n) {
  for (var total = 0.5, i = 0; i < n; i++) total += i;
  return total;
}
f(100);

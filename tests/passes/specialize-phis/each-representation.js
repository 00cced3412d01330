// An int32, an int32 or double, a boolean, and a mixture.
// adds: phi(int32)
// adds: phi(float64)
// adds: phi(bool)
// never: speculative_phi
function f(n) {
  for (var i = 0, half = 0, odd = false, last = null; i < n; i++) { half += 0.5; odd = !odd; last = i; }
  return [half, odd, last];
}
for (var round = 0; round < 20; round++) f(round);

// The recompile leaves the OSR loop's phis boxed.
// osr
// failed: speculative_phi
// unchanged
// keeps: phi(boxed)
function f(n) {
  for (var total = 0.5, i = 0; i < n; i++) total += i;
  return total;
}
f(100);

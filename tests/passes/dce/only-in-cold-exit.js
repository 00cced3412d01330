// Only the pruned branch reads `fee`, so a bailout computes it.
// adds: recover mul_f64
function f(x, stuck) {
  var fee = x * 1.5;
  return stuck ? fee : 0;
}
for (var round = 0; round < 20; round++) f(round + 0.5, false);

// Only after the branch is the product known to be an int32, so the reference computes it in 32 bits, and the
// optimized graph in 64. Nothing told the solver that the two are related.
function hot(x) {
  if (x < x * -1) return 0;
  return x + 1;
}
print(hot(0), hot(0), hot(-1), hot(0), hot(3), hot(-2), hot(0), hot(3));

// `y` is recovered on each side of the guard that makes `x` an int32, so its two terms are spelled apart.
// The validator then tried the state after a trip round the loop, and took that for a refutation.
function hot(x) {
  x = x + x;
  var y = 1 + x, i = 0;
  do x = x + x;
  while (++i < 4);
  return [x, y];
}
print(hot(0.5), hot(0.5), hot(0.5));

// The optimized graph has the remainder as a double. The reference comes after the test that shows `y` is
// not 0, and has it as an integer. The solver did not know that such a remainder fits in 32 bits.
function hot(x, y) {
  var product = (x % y) * y;
  if (y > 2) return product;
  return 0;
}
print(hot(7, 0), hot(7, 3), hot(-6, 3), hot(7, 0), hot(7, 3), hot(7, 4));

// A guard stands between the product and its rounding, and the cold path returns the product.
function f(a, b, exact) {
  var product = Math.fround(a) * Math.fround(b);
  if (exact) return product;
  return Math.fround(product);
}
for (var round = 0; round < 2000; round++) f(round + 0.1, 0.3, false);
print(f(1.1, 1.3, true));

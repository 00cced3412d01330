// The reference stores the product as a double would have it, and reads it back through a store that may be
// to the same cell. The solver ran out of budget on the two spellings.
var total = 0;
function hot(x) {
  let product = [0.5, x | 0].findIndex((element) => element > (x | 0));
  for (let i = 0; i < 4; i++) {
    const scale = function () { product *= total + Math.abs(i - 2) - total; };
    scale();
  }
  return product;
}
print(hot(-0.75));

// `licm` hoists the guard that `rest` is an int32. The optimized graph has by then taken its absolute value as a
// double, and the reference takes it of a whole number. The solver was not told that those are the same.
function hot(divisor) {
  const rest = (16 / 0.1) % divisor;
  let total = 0;
  for (let round = 0; round < 3; round++) {
    let a = Math.trunc(Math.abs(rest)), b = rest;
    for (let i = 0; i < 4; i++) {
      const swapped = a;
      a = b;
      b = swapped - 1;
    }
    total = a - b;
  }
  return total;
}
print(hot(100), hot(8), hot(16), hot(16), hot(7), hot(-3));

// As in `guard-moved-above-its-uses.js`, for a boxed value. At the OSR entry `licm` hoists a guard that `x` is a
// number, then its products, and then a guard that it is an int32.
function cube(x) { return 92682 * x - x * (x * -x); }
function less() { return arguments[arguments[0]] - 1; }
function hot(x) {
  let total = 0.5;
  for (let i = 0; i < 1; i++) total++;
  for (let i = 0; i < 8; i++) total = cube(x) + less(1, x);
  return total;
}
print(cube(0.5), cube(1e21), hot(8));

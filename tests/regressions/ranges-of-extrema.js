// `range` knows the bounds of a minimum, a maximum and an absolute value, and the validator did not.
function absolute(x, y, z) { return Math.abs((Math.abs(x) * (7 % y)) >>> z); }
function remainder(x, y) { return Math.max((x >>> 16) % y, 0); }
function swapped(x) { return [Math.max(4, x), (x - 1) * Math.max(x, 4)]; }
print(absolute(-5, 4, 1), absolute(-5, 4, 1), absolute(-5, 4, 1), absolute(-5, 4, 1));
print(remainder(1e6, 4), remainder(1e6, 4), remainder(1e6, 4), remainder(1e6, 4));
print(swapped(9), swapped(9), swapped(9), swapped(9));

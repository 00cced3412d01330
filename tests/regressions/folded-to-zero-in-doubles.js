// `gvn` folds each of these to 0, which later passes build on. The validator had no rule for them.
function difference(x, y) { return y * 0.5 - (x - x); }
function exclusive(x, y) { return (y * (x ^ x) * y + 7) | 0; }
print(difference(7, 3), difference(7, 3), difference(7, 3), difference(7, 3));
print(exclusive(7, -3), exclusive(7, -3), exclusive(7, -3), exclusive(7, -3));

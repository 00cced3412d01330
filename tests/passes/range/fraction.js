// Truncation does not distribute over a sum of fractions.
// keeps: add_f64
// keeps: truncate
function f(x) { return (x + 6) | 0; }
for (var round = 0; round < 20; round++) f(round + 0.25);

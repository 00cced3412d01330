// The double loses the low bits of a product beyond 2^53.
// keeps: mul_f64
// keeps: truncate
function f(a, b) { return (a * b) | 0; }
for (var round = 0; round < 20; round++) f(2147483647, 2147483647);

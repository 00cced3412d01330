// The first sum is not rounded, so both stay double.
// unchanged
// keeps: add_f64
function f(x) { return Math.fround(x[0] + x[1] + x[2]); }
for (var round = 0; round < 20; round++) f(new Float32Array([0.5, 1.25, 2.5]));

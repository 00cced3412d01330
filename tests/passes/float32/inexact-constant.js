// 0.1 is no float32.
// unchanged
// keeps: mul_f64
function f(x) { return Math.fround(x[0] * 0.1); }
for (var round = 0; round < 20; round++) f(new Float32Array([0.5]));

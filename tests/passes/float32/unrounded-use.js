// One use wants the double.
// unchanged
// keeps: mul_f64
function f(x) { var square = x[0] * x[0]; return square - Math.fround(square); }
for (var round = 0; round < 20; round++) f(new Float32Array([0.1]));

// A bailout between the product and its rounding recovers the double.
// adds: mul_f32
// adds: recover mul_f64
function f(x, exact) {
  var square = x[0] * x[0];
  return exact ? square : Math.fround(square);
}
for (var round = 0; round < 20; round++) f(new Float32Array([0.1]), false);

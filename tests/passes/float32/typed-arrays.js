// Arithmetic between float32 elements needs no doubles.
// adds: mul_f32
// adds: add_f32
// removes: = fround
function f(x, y, out) {
  for (var i = 0; i < out.length; i++) out[i] = Math.fround(x[i] * y[i]) + y[i];
}
var x = new Float32Array([0.5, 1.5]);
for (var round = 0; round < 20; round++) f(x, x, new Float32Array(2));

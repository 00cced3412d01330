// The phi is only ever rounded, so each arm is done in single precision.
// adds: add_f32
// adds: mul_f32
// adds: phi(float32)
// adds: rounds
// removes one: fround
function f(c, values) {
  var a = values[0], b = values[1], r = c ? a + b : a * b;
  return Math.fround(r);
}
for (var round = 0; round < 20; round++) f(round & 1, new Float32Array([round + 0.5, 0.1]));

// One consumer feeds another, and an input may be a float32 as it is.
// adds: sub_f32
// adds: div_f32
// removes: fround
function f(c, values) {
  var a = values[0], b = values[1], r = c & 1 ? a - b : a / b;
  if (c & 2) r = a;
  values[0] = r;
}
for (var round = 0; round < 20; round++) f(round, new Float32Array([round + 0.5, 0.1]));

// The phi has a use that does not round, so it is no consumer.
// unchanged
function f(c, values) {
  var a = values[0], b = values[1], r = c ? a + b : a * b;
  values[0] = r;
  return r;
}
for (var round = 0; round < 20; round++) f(round & 1, new Float32Array([round + 0.5, 0.1]));

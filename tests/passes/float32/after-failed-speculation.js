// A loop whose entry guard has failed gets no float32 phi.
// failed: speculative_phi
// unchanged
// keeps: add_f64
function f(x) {
  for (var total = 0, i = 0; i < x.length; i++) total = Math.fround(total + x[i]);
  return total;
}
var x = new Float32Array([0.5, 1.5, 0.25, 0.125]);
for (var round = 0; round < 20; round++) f(x);

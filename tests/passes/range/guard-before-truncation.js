// A bailout between the sum and its truncation recovers the exact sum.
// removes: add_i32(overflow)
// adds: recover add_f64
function f(a, b, exact) {
  var sum = a + b;
  return exact ? sum : sum | 0;
}
for (var round = 0; round < 20; round++) f(round, 3, false);

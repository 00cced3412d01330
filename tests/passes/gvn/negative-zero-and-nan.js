// None of these is what it seems.
// unchanged
// keeps: add_f64
// keeps: sub_f64
// keeps: mul_i32
// keeps: not
function f(x, n) { return [x + 0, x - x, n * 0, x === x, !(x < 1.5)]; }
for (var round = 0; round < 20; round++) f(round + 0.5, round);

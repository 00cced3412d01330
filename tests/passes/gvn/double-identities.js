// Rules that hold for every double, -0 and NaN too.
// removes: mul_f64
// removes: div_f64
// removes: sub_f64
function f(x) { return [x * 1, x / 1, x - 0, -(-x)]; }
for (var round = 0; round < 20; round++) f(round + 0.5);

// Checks and allocations stay when their results are unused.
// disable: scalar-replacement
// removes: mul_f64
// keeps: add_i32(overflow)
// keeps: new_array
// keeps: guard_shape
function f(n, x, point) { n + 1; x * 1.5; [n]; point.x; }
for (var round = 0; round < 20; round++) f(round, round + 0.5, { x: 1 });

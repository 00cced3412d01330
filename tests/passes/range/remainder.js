// The divisor may be 0, and the dividend negative.
// unchanged
// keeps: rem_i32(overflow, negative_zero)
function f(a, b) { return a % b; }
for (var round = 0; round < 20; round++) f(round, 3);

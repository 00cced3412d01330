// Arithmetic on constants is done once.
// removes: shl
// removes: sub_i32
function f(n) { var bits = 8; return n & ((1 << bits) - 1); }
for (var round = 0; round < 20; round++) f(round);

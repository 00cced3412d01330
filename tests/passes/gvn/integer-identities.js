// Rules that hold for every int32.
// removes: mul_i32
// removes: xor
// removes: sub_i32
function f(n) { return n * 1 + (n ^ n) + (n - n) + (n & 0) + (n <= n) + !(n < 3); }
for (var round = 0; round < 20; round++) f(round);

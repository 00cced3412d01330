// A remainder is smaller than its divisor.
// removes: add_i32(overflow)
function f(a) { return a % 1000 + 1; }
for (var round = 0; round < 20; round++) f(round);

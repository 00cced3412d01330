// Sums that have overflowed go back from doubles to int32s.
// adds: add_i32(unchecked)
// removes: truncate
function f(a, b) { return (a + b + (a >>> 0) + 4294967295) | 0; }
for (var round = 0; round < 20; round++) f(-2147483647, -3);

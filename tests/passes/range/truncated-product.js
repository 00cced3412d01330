// The product is within 2^52.
// adds: mul_i32(unchecked)
// removes: truncate
function f(hash, byte) { return (hash * 31 + byte) | 0; }
for (var round = 0; round < 20; round++) f(2147483647, round);

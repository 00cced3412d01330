// Small operands cannot overflow, and natural ones give no -0.
// removes: overflow
// never: claim
function f(a, b) { return (a & 255) * (b & 1023) + (a >>> 4) + (b & 63) % 7; }
for (var round = 0; round < 20; round++) f(round, 3);

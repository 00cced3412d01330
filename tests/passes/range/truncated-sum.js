// Every use takes the low bits, so the sums wrap.
// removes: overflow
// removes: = or
function f(a, b, c) { return (a + b - c) | 0; }
for (var round = 0; round < 20; round++) f(round, 3, 4);

// A quotient may be a fraction whatever the intervals.
// adds: div_i32(overflow)
function f(a) { return (a & 254) / 2; }
for (var round = 0; round < 20; round++) f(round);

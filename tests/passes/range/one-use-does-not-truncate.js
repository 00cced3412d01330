// The sum itself is returned too.
// keeps: add_i32(overflow)
function f(a, b) { var sum = a + b; return [sum | 0, sum]; }
for (var round = 0; round < 20; round++) f(round, 3);

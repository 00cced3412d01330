// A phi of a number and a string stays boxed.
// unchanged
// keeps: phi(boxed)
function f(n) { return n & 1 ? n : "even"; }
for (var round = 0; round < 20; round++) f(round);

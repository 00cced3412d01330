// The inner branch is decided by the outer one.
// removes one: branch
function pick(n) { return n < 10 ? 1 : 2; }
function f(n) { return n < 10 ? pick(n) : 0; }
for (var round = 0; round < 20; round++) f(round), pick(round);

// Two callees have been seen.
// adds: generic(Call
// never: guard_callee
function f(g) { return g(); }
f(() => 1);
f(() => 2);

// Two callees have been seen. The last needs only a guard.
// adds: has_callee
// adds: guard_callee
// never: generic(Call
function f(g) { return g(); }
f(() => 1);
f(() => 2);

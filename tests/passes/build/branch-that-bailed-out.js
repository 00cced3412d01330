// The side that never ran is generic.
// failed: unreached
// adds: branch
// adds: generic(Call
// never: guard_false
function f(a) { if (a < 0) return String(a); return a; }
f(1);

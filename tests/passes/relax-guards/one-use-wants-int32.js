// One of the two uses needs what the guard checks.
// keeps: guard_type(int32)
// unchanged
function f(a) { return a * 0.5 + (a & 1); }
f(1);

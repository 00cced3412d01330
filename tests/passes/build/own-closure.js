// A closure that the graph makes needs no guard of its code.
// adds: inline f2
// never: guard_callee
function twice(action) { return action() + action(); }
function f(x) { return twice(() => x); }
f(1);

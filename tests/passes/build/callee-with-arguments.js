// A callee that needs an arguments object is not inlined.
// adds: generic(Call
// never: inline
function count(first) { return arguments.length; }
function f() { return count(1, 2); }
f();

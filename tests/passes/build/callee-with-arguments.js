// A callee that uses `arguments` is not inlined.
// adds: generic(Call
// never: inline
function count() { return arguments.length; }
function f() { return count(1, 2); }
f();

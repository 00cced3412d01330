// An array stands in for the arguments object, so the callee is inlined.
// adds: new_array
// never: generic(
function last() { return arguments[arguments.length - 1]; }
function f() { return last(1, 2); }
f();

// Concatenation is left to the runtime.
// adds: generic(Add)
// never: guard_
function f(a, b) { return a + b; }
f("a", "b");

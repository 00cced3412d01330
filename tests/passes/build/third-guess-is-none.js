// After both guesses fail, the operation is generic.
// failed: type
// failed: revised
// failed: argument
// adds: generic(Subtract)
// never: guard_
function f(a, b) { return a - b; }
f(1, 2);

// After an int32 guard fails, any number will do.
// failed: type
// failed: argument
// adds: guard_type(number)
// never: guard_type(int32)
function f(a, b) { return a - b; }
f(1, 2);

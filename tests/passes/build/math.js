// The built-ins are recognized by identity.
// adds: math1(floor)
// adds: guard_int32
// adds: max_i32
// never: generic
function f(x) { return Math.max(Math.floor(x), 0); }
f(2.5);

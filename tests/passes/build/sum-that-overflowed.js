// The profile has a result that is no int32.
// adds: add_f64
// never: add_i32
function f(a, b) { return a + b; }
f(2147483647, 2);

// A failed guess is not made again.
// failed: overflow
// adds: add_f64
// never: add_i32
function f(a, b) { return a + b; }
f(1, 2);

// The addition in the loop has lost its own guard, and relies on this one.
// keeps: guard_type(int32)
// removes: pin
function f(a) { for (var i = 0; i < 3; i++) a = a + 1; return a; }
f(1);

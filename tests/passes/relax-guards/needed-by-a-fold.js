// `typeof` has been folded to "number".
// adds: guard_type(number)
// removes: pin
function f(a) { return typeof a; }
f(1);

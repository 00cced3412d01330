// The variable starts as an int32, and comes round as a double.
// adds: : number
// removes: guard_type(number)
function f() { var x = 9; for (var i = 0; i < 3; i++) x = x / 2; return x; }
f();

// Nothing is known of what comes in by OSR.
// osr
// in loops
// keeps: guard_type(int32)
// unchanged
function f() { for (var i = 0; i < 99; i++); }
f();

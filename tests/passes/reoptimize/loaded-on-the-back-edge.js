// Nothing is known of a property, so the guard on `x` stays.
// in loops
// keeps: guard_type(number)
function f(o) { var x = 1, s = 0; for (var i = 0; i < 3; i++) { s = x * i; x = o.next; } return s; }
f({ next: 0.5 });

// The loop does not assign `step`, so its guard is not repeated.
// in loops
// adds: local_phi
// adds: poll
// never: guard_type(number)
function f(step) { var last; for (var i = 0; i < 9; i++) last = i * step; return last; }
f(0.5);

// No use cares what the argument is.
// removes: guard_type
function f(a) { return [a]; }
f(1);

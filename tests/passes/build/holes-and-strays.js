// Holes and indexes past the end have been read.
// adds: guard_plain
// adds: has_type(hole)
// never: guard_bounds
// never: generic
function f(a, i) { return a[i]; }
for (var i = 0; i < 5; i++) f([1, , 3], i);

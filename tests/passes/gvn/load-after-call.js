// A call may change anything.
// unchanged
// keeps: load_slot
// keeps: guard_shape
function f(point, change) { var before = point.x; change(); return [before, point.x]; }
for (var round = 0; round < 20; round++) f({ x: round }, Date.now);

// The second load, and its guards, have twins.
// removes one: load_slot
// removes one: guard_shape
function f(point) { return point.x * point.x; }
for (var round = 0; round < 20; round++) f({ x: round });

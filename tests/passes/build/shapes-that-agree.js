// Both shapes keep the property in one slot.
// adds: guard_shape(s0, s1)
// never: has_shape
function f(o) { return o.x; }
f({ x: 1 });
f({ x: 1, y: 2 });

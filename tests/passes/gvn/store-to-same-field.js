// The two objects may be one.
// keeps: load_slot
function f(a, b) { var before = a.x; b.x = 1; return [before, a.x]; }
for (var round = 0; round < 20; round++) f({ x: round }, { x: 0 });

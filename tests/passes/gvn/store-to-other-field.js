// A store to `y` cannot change `x`.
// removes one: load_slot
function f(a, b) { var before = a.x; b.y = 1; return [before, a.x]; }
for (var round = 0; round < 20; round++) f({ x: round }, { y: 0 });

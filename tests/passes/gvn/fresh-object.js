// A new object's shape and properties are known.
// disable: scalar-replacement
// removes: load_slot
function f(n) { var point = { x: n, y: 2 }; return point.x + point.y; }
for (var round = 0; round < 20; round++) f(round);

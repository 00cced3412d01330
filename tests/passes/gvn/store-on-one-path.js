// A store on either path spoils the earlier load.
// keeps: load_slot
function f(a, b, n) { var before = a.x; if (n & 1) b.x = 1; return [before, a.x]; }
for (var round = 0; round < 20; round++) f({ x: round }, { x: 0 }, round);

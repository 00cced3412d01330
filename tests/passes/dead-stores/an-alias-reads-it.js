// unchanged
function f(o, p) { p.x; o.x = 1; o.x = p.x; }
f({ x: 0 }, { x: 1 }), f({ x: 0 }, { x: 2 });

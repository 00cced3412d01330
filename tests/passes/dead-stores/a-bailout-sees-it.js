// unchanged
function f(o, a) { o.x = 1; o.x = a * a; }
f({ x: 0 }, 1), f({ x: 0 }, 2);

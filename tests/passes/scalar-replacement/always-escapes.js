// unchanged
function f(a) { return { x: a }; }
f(1), f(2);

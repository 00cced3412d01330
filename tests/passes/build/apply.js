// The arguments of the inlined `forward` are an array that the graph makes, so their number is known.
// adds: inline f2
// never: generic(Call
function add(a, b) { return a + b; }
function forward() { return add.apply(this, arguments); }
function f(a) { return forward(a, 1); }
f(1);

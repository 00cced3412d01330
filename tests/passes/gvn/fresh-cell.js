// A new cell's content is known.
// removes: load_cell
function f(n) { return [n, function () { return n; }]; }
for (var round = 0; round < 20; round++) f(round);

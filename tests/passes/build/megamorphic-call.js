// adds: generic(Call
// never: _callee
function f(g) { return g(); }
for (var g of [() => 1, () => 2, () => 3, () => 4, () => 5]) f(g);

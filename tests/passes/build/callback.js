// The site in `apply` has seen too many callees, but this one is made right here.
// never: generic(Call
// never: has_callee
function apply(g) { return g(); }
for (var g of [() => 1, () => 2, () => 3, () => 4, () => 5]) apply(g);
function f(x) { return apply(() => x); }
f(1);

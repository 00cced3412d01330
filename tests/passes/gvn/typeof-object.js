// An object's name depends on whether it is callable.
// unchanged
// keeps: strict_equal
function f(x) { return typeof x === "object"; }
for (var round = 0; round < 20; round++) f(round & 1 ? round : null);

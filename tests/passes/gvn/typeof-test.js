// `typeof` against a name asks only about the kind.
// adds: has_type(number)
// removes: strict_equal
function f(x) { return typeof x === "number"; }
for (var round = 0; round < 20; round++) f(round & 1 ? round : "text");

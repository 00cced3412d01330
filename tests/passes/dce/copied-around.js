// `a` and `b` are only ever copied to each other.
// removes: phi(boxed)
function f(a, b, n) {
  for (var i = 0; i < n; i++) { var held = a; a = b; b = held; }
  return i;
}
for (var round = 0; round < 20; round++) f("x", null, round);

// Phis that only trade OSR values stay boxed.
// osr
// removes one: phi(boxed)
function f(a, b) {
  for (var i = 0; i < 100; i++) { var held = a; a = b; b = held; }
  return [a, b];
}
f(1, 2);

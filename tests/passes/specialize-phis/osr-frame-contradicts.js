// The back edge brings only int32s, but the waiting frame holds a string.
// osr
// removes one: phi(boxed)
function f() {
  for (var found = "none", i = 0; i < 100; i++) if (i > 90) found = i;
  return found;
}
f();

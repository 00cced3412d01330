// Header types flow to where the outer loop comes back in, and on to the OSR block.
// osr
// adds: speculative_phi
// removes: phi(boxed)
function f() {
  for (var total = 0, i = 0; i < 10; i++) for (var j = 0; j < 9; j++) total += i ^ j;
  return total;
}
f();

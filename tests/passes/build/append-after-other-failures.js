// These guesses are about other things, so the store still appends behind its guards.
// failed: overflow
// failed: shape
// failed: revised
// failed: hole
// adds: guard_appendable
// never: generic(SetElement)
function f(list, index) {
  list[index] = index;
}
var list = [];
for (var i = 0; i < 100; i++) f(list, i >> 1);

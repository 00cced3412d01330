// A store has left a gap here, so the test for the next element is a branch and not a guard.
// failed: gap
// adds: guard_appendable
// adds: generic(SetElement)
// never: guard_true
function f(list, index) {
  list[index] = index;
}
var list = [];
for (var i = 0; i < 100; i++) f(list, i >> 1);

// An array could not grow here, so the store past its end is generic. Holes have nothing to do with it.
// failed: append
// adds: store_element
// adds: generic(SetElement)
// never: guard_appendable
function f(list, index) {
  list[index] = index;
}
var list = [];
for (var i = 0; i < 100; i++) f(list, i >> 1);

// `null == 0` is false, so null is not compared as a number.
// adds: generic(Equal)
// never: compare_
function f(a, b) { return a == b; }
f(0, 0);
f(null, 0);

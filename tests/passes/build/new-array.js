// adds: new_holes
// never: generic
function f(length) { return new Array(length); }
f(3);

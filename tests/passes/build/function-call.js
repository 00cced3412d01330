// `call` passes its operands on, shifted by one.
// adds: guard_object
// adds: inline f1
// never: generic
function add(b) { "use strict"; return this + b; }
function f(a, b) { return add.call(a, b); }
f(1, 2);

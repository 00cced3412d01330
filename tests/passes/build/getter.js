// An accessor runs code.
// adds: generic(GetProperty
// never: load_slot
function f(o) { return o.x; }
f({ get x() { return 1; } });

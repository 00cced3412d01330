// Both constructors are inlined, and the object is allocated in place.
// adds: new_object
// adds: add_slot
// adds: guard_stack(2)
// never: generic(C
class A { constructor(x) { this.x = x; } }
class B extends A { constructor(x) { super(x); this.y = x; } }
function f(x) { return new B(x); }
f(1);

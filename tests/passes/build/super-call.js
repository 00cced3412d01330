// The base's store has seen five shapes. The new object can have only one of them.
// adds: add_slot
// never: generic(
class Base { constructor() { this.x = 1; } }
for (var i = 0; i < 5; i++) new (class extends Base { constructor() { super(); } })();
class Derived extends Base { constructor() { super(); } }
function f() { return new Derived(); }
f();

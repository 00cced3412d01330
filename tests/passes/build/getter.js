// adds: guard_object
// never: generic(
class Box { get size() { return this.x; } }
function f(box) { return box.size; }
f(Object.assign(new Box(), { x: 1 }));

class Box { get size() { return 1; } }
function f(box) { return box.size; }
var box = new Box();
for (var i = 0; i < 200; i++) f(box);
Object.defineProperty(Box.prototype, "size", { get() { return 2; } });
print(f(box));

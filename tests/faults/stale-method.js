class Box { size() { return 1; } }
function f(box) { return box.size(); }
var box = new Box();
for (var i = 0; i < 200; i++) f(box);
Box.prototype.size = function () { return 2; };
print(f(box));

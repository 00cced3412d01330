function Box() {}
function isBox(value) { return value instanceof Box; }
var box = new Box();
for (var i = 0; i < 200; i++) isBox(box);
Box.prototype = {};
print(isBox(box));

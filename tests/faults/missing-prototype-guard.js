// A nearer prototype comes to shadow the property.
var middle = Object.create({ x: 1 });
var object = Object.create(middle);
function read(o) { return o.x; }
for (var i = 0; i < 2000; i++) read(object);
middle.x = 2;
print(read(object));

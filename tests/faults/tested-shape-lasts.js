// The call changes the shape that the test before it has seen.
class Cat { legs(change) { change(this); return this.count; } }
class Hen { legs() { return 2; } }
function legs(animal, change) { return animal.legs(change); }
var cat = new Cat(), hen = new Hen(), nothing = Object.bind();
cat.count = 4;
for (var i = 0; i < 300; i++) legs(i & 1 ? hen : cat, nothing);
print(legs(cat, function (it) { delete it.count; it.name = "Tom"; }.bind()));

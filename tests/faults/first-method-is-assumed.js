class Cat { legs() { return 4; } }
class Hen { legs() { return 2; } }
function legs(animal) { return animal.legs(); }
var animals = [new Cat(), new Hen()], sum = 0;
for (var i = 0; i < 300; i++) sum += legs(animals[i & 1]);
print(sum);

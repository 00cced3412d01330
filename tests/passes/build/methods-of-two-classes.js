// The test of the shape settles the callee.
// adds: has_shape
// never: has_callee
// never: generic(Call
class Cat { legs() { return 4; } }
class Hen { legs() { return 2; } }
function f(animal) { return animal.legs(); }
for (var round = 0; round < 20; round++) f(round & 1 ? new Cat() : new Hen());

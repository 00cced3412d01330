// Each shape that has been seen has one answer.
// adds: has_shape
// never: generic
class Animal {}
class Bird extends Animal {}
function f(value) { return value instanceof Animal; }
f(new Bird());
f({});

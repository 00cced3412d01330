// Calls of several functions, getters and `super`, while they are as they were seen and after they change.
class Shape {
  constructor(size) { this.size = size; }
  get label() { return "shape"; }
  area() { return this.size; }
}
class Square extends Shape {
  constructor(size) { super(size); this.sides = 4; }
  get label() { return "square"; }
  area() { return super.area() * this.size; }
}
class Ring extends Shape {
  constructor(size) { super(size); this.holes = 1; }
  get label() { if (this.size > 90) throw new RangeError("large"); return "ring"; }
  area() { return super.area() * 3; }
}

function describe(shape) {
  try {
    return shape.label.length + shape.area();
  } catch (error) {
    return error.message.length;
  }
}
function total(count) {
  var sum = 0;
  for (var i = 0; i < count; i++) sum += describe(i % 3 ? (i % 2 ? new Square(i) : new Ring(i)) : new Shape(i));
  return sum;
}
print(total(80), total(100));
print(describe({ label: "ab", area: () => 0.5 }), describe({ label: "", area: Math.max }));
Object.defineProperty(Square.prototype, "label", { get: undefined });
print(total(100) > 0);
Object.defineProperty(Square.prototype, "label", { get() { return this.size + "!"; } });
Object.setPrototypeOf(Ring.prototype, { area: () => 7 });
print(total(100));

// The callback is known only once `each` is inlined.
function each(list, visit) { for (var i = 0; i < list.length; i++) visit(list[i]); }
function sum(list) { var all = 0; each(list, (x) => { all += x; }); return all; }
function last(list) { var found; each(list, (x) => { found = x; }); return found; }
for (var round = 0, results = 0; round < 100; round++) results += sum([1, 2, round]) + last([round, 0.5]);
print(results);

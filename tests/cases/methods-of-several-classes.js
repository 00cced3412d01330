// One call reaches the methods of several classes, each inlined with its own receivers, which then change.
class Square { constructor(n) { this.side = n; } area(scale) { return this.side ** 2 * scale; } }
class Oblong { constructor(n) { this.tall = 2; this.side = n; } area(scale) { return this.side * this.tall * scale; } }
class Tile extends Square { constructor(n) { super(n); this.colour = 0; } }
class Dot { area(scale) { if (scale < 0) throw new RangeError("negative"); return 0; } }
function total(shapes, scale) {
  let sum = 0;
  for (let i = 0; i < shapes.length; i++) try { sum += shapes[i].area(scale); } catch (e) { sum += 1000; }
  return sum;
}
const shapes = [new Square(2), new Oblong(3), new Tile(4), new Dot()];
for (let round = 0; round < 200; round++) total(shapes, 1);
print(total(shapes, 2), total(shapes, 0.5), total(shapes, -1));
Tile.prototype.area = () => 7;
print(total(shapes, 1));
shapes[1].area = Square.prototype.area;
shapes.push({ area: 1 }, null);
print(total(shapes, 1));
Square.prototype.area = function () { return this.side; };
print(total(shapes, 1));

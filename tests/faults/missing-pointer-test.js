function width(point) { return point.x; }
var point = { x: 1 };
for (var i = 0; i < 300; i++) width(point);
print(width(true));

function height(point) { return point.y; }
var point = { x: 1, y: 2 };
for (var i = 0; i < 300; i++) height(point);
print(height(point));

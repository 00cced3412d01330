var shape = { size: 1 };
function size() { return shape.size; }
for (var i = 0; i < 200; i++) size();
shape = { size: 2 };
print(size());

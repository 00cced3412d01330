function add(a, b) { return a + b; }
for (var i = 0; i < 300; i++) add(i, 1);
print(add(2147483647, 1));

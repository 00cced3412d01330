function either(a, b) { return a || b; }
for (var i = 0; i < 200; i++) either(i & 1, 7);
print(either(5, 7));

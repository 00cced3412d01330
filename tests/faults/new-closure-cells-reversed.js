function f(a, b) { return (() => a - b)(); }
for (var i = 0; i < 200; i++) f(i, 1);
print(f(5, 3));

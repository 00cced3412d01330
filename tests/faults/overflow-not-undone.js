function step(a, b) { return (a ^ 1) + b; }
for (var i = 0; i < 300; i++) step(i, 1);
print(step(2147483646, 1));

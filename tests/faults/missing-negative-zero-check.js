// Zero times a negative int32 is -0, which no int32 holds.
function scale(a, b) { return a * b; }
for (var i = 1; i < 2000; i++) scale(i, -3);
print(1 / scale(0, -3));

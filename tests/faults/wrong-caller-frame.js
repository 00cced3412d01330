// The inlined call bails out while its caller has two values on the stack.
function twice(a) { return a + a; }
function outer(a, b, c) { return a - (b - twice(c)); }
for (var i = 0; i < 2000; i++) outer(i, 2, 3);
print(outer(1, 20, 2147483647));

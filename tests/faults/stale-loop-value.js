// The loop assigns the parameter, so its value from before the loop is stale.
function grow(a) { for (var i = 0; i < 3; i++) a = a + 2; return a; }
for (var n = 0; n < 2000; n++) grow(n);
print(grow(1));

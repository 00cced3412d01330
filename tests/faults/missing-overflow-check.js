// The sum is an int32 while the function warms up, and then it is not.
function add(a, b) { return a + b; }
for (var i = 0; i < 2000; i++) add(i, 1);
print(add(2147483647, 1));

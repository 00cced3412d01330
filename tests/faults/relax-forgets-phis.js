// Only through the loop's phi does anything need the argument to be an int32.
function count(a) { for (var i = 0; i < 3; i++) a = a + 1; return a; }
for (var n = 0; n < 2000; n++) count(n);
print(count("a"));

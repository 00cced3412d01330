// The increment bails out, and the interpreter must still do it.
function next(a) { return ++a; }
for (var i = 0; i < 2000; i++) next(i);
print(next(2147483647));

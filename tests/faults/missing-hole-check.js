// A hole reads as undefined.
function isMissing(a, i) { return a[i] === undefined; }
var full = [1, 2, 3];
for (var i = 0; i < 2000; i++) isMissing(full, 1);
print(isMissing([1, , 3], 1));

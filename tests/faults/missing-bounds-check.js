// The view is shorter than its buffer.
var view = new Int32Array([1, 2, 3, 4]).subarray(0, 2);
function read(a, i) { return a[i]; }
for (var i = 0; i < 2000; i++) read(view, i & 1);
print(read(view, 2));

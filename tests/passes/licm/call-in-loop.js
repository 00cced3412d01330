// A call may change any shape, but no class and no typed array's length.
// in loops
// keeps: guard_shape
// removes: typed_length
function f(point, bytes, change) {
  for (var i = 0; i < bytes.length; i++) change(point.x);
}
for (var round = 0; round < 20; round++) f({ x: 2 }, new Uint8Array(4), Date.now);

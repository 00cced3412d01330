// An int32 meets a double, and the result is boxed.
// adds: as_float64
// adds: box
function f(n) { return (n & 7) * 0.5; }
for (var round = 0; round < 20; round++) f(round);

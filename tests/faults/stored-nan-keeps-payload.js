var doubles = new Float64Array(1), halves = new Int32Array(doubles.buffer);
function divide(a, b) { doubles[0] = a / b; }
for (var i = 0; i < 300; i++) divide(i + 0.5, 2.5);
divide(0, 0);
print(halves[1]);

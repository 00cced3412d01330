// Boxed as it is, this NaN has the bits of the int32 7.
var doubles = new Float64Array(2), halves = new Int32Array(doubles.buffer);
doubles[0] = 0.5;
halves[2] = 7;
halves[3] = 0xfffc0000;
function at(index) { return doubles[index]; }
for (var i = 0; i < 300; i++) at(0);
print(at(1));

var numbers = new Int32Array(new ArrayBuffer(16), 8);
function at(index) { return numbers[index]; }
for (var i = 0; i < 300; i++) at(i & 1);
print(at(-1));

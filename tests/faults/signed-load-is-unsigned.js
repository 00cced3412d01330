var bytes = new Int8Array([1, -1]);
function at(index) { return bytes[index]; }
for (var i = 0; i < 300; i++) at(0);
print(at(1));

// A byte array keeps only the low bits of what is stored.
function f(bytes, n) {
  bytes[0] = n;
  return bytes[0];
}
var bytes = new Uint8Array(1);
for (var round = 0; round < 2000; round++) f(bytes, round & 255);
print(f(bytes, 257));

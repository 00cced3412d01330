// The two views share their bytes.
function f(words, bytes, n) {
  var before = words[0];
  bytes[0] = n;
  return words[0] - before;
}
var words = new Int32Array(1), bytes = new Uint8Array(words.buffer);
for (var round = 0; round < 2000; round++) f(words, bytes, round & 7);
print(f(words, bytes, 100));

// The test keeps the index below the length, but not above -1.
function f(words, i) {
  return i < words.length ? words[i] : 0;
}
var words = new Int32Array(4);
for (var round = 0; round < 2000; round++) f(words, round & 7);
print(f(words, -1));

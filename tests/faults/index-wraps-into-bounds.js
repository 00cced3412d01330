// Twice the least int32 wraps to 0, which is in bounds.
function f(words, i, j) {
  return words[0] + words[i + j];
}
var words = new Int32Array(4);
for (var round = 0; round < 2000; round++) f(words, round & 1, 1);
print(f(words, -2147483648, -2147483648));

// A hash in int32 arithmetic.
function hash(count) {
  var h = 1, odd = 0;
  for (var i = 0; i < count; i++) {
    h = (Math.imul(h, 1103515245) + 12345) | 0;
    h ^= h >>> 15;
    if ((i & 3) == 0) odd = (odd + (h & 255)) % 65521;
  }
  return h + odd;
}
print(hash(Math.ceil(2e8 * SHARE)));

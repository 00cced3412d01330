// Two negative numbers may wrap to a fine index.
// unchanged
// keeps: overflow
function f(bytes, i, j) { return bytes[0] ^ bytes[i + j]; }
for (var round = 0; round < 20; round++) f(new Uint8Array(4), 1, 2);

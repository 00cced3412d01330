// A typed array converts what it stores.
// keeps: load_typed
function f(bytes, n) { bytes[0] = n; return bytes[0]; }
for (var round = 0; round < 20; round++) f(new Uint8Array(1), round);

// The value is converted before it is stored.
// adds: clamp
// adds: store_typed
// never: generic
function f(a, x) { a[0] = x; }
f(new Uint8ClampedArray(1), 2.5);

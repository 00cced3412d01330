// A result with its high bit set has been seen.
// adds: unsigned
// never: guard_non_negative
function f(a) { return a >>> 0; }
f(-1);

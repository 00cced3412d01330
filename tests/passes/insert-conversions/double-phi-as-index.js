// A guard for an int32 on an unboxed double tests the number.
// in loops
// adds: guard_int32
// removes: guard_type(int32)
function f(n) {
  for (var x = 64, bits = 0, i = 0; i < n; i++) { bits += x; x = x * 0.5; }
  return bits;
}
for (var round = 0; round < 20; round++) f(3);

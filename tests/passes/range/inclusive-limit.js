// `i` may reach the largest int32.
// unchanged
// keeps: add_i32(overflow)
function f(n) {
  for (var i = 0; i <= n; i++);
  return i;
}
for (var round = 0; round < 20; round++) f(round);

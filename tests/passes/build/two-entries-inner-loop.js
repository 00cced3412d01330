// A second way into the inner loop would make the outer one irreducible, so there is only the OSR entry.
// osr and calls
// adds: osr_value
// never: entry_switch
function f(n) {
  for (var total = 0, row = 0; row < 2; row++) for (var i = 0; i < n; i++) total += i;
  return total;
}
f(100);

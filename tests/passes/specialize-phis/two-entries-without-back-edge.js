// The rest of the OSR loop has never run, so there is no loop and no phi.
// osr and calls
// unchanged
// never: loop_header
function f(n) {
  for (var i = 0; i < n; i++) { if (n > 0) break; i = i * 2; }
  return i;
}
for (var round = 0; round < 100; round++) f(1);

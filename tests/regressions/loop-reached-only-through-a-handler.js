// The inner loop was laid out before the handler that leads to it, so regalloc2's checker saw no way in.
function report() {}
function hot() {
  for (let i = 0; i < 1; i++) {}
}
for (let round = 0; round < 1; round++) {
  try { 0(0()); } catch (e) {}
  report(hot());
}

// Flushing would save nothing.
// unchanged
function f(call, n) {
  var step = n + 1;
  try {
    call();
    step = n * n;
    call();
  } catch (error) {
    return step;
  }
}
for (var round = 0; round < 20; round++) f(round & 1 ? Number : String, round);

// The loop guards the phi anyway, so the load is guarded once, before it.
// adds: speculative_phi
// removes: phi(boxed)
function f(account) {
  for (var total = account.start, i = 0; i < 4; i++) total += i;
  return total;
}
for (var round = 0; round < 20; round++) f({ start: round });

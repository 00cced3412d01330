// The guess is not made twice.
// failed: speculative_phi
// never: speculative_phi
// removes one: phi(boxed)
function f(account) {
  for (var total = account.start, i = 0; i < 4; i++) total += i;
  return total;
}
for (var round = 0; round < 20; round++) f({ start: round });

// Nothing in the loop says that the loaded value is a number.
// never: speculative_phi
// removes one: phi(boxed)
function f(account, n) {
  for (var last = account.start, i = 0; i < n; i++) last = i;
  return last;
}
for (var round = 0; round < 20; round++) f({ start: "none" }, round);

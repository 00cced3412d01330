// The loop's guard on a phi that is now an int32 goes.
// in loops
// removes: guard_type
function f(account) {
  for (var total = account.start, i = 0; i < 4; i++) total += i;
  return total;
}
for (var round = 0; round < 20; round++) f({ start: round });

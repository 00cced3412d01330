// A value that was guarded to a double is stored as it came.
// unchanged
// keeps: guard_type(number)
function f(account) {
  var total = account.start, first = total;
  for (var i = 0; i < 4; i++) total += 0.5;
  return [first, total];
}
for (var round = 0; round < 20; round++) f({ start: round + 0.25 });

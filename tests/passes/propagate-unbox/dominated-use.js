// A later use of the loaded value takes the guard's result.
function f(account) {
  var total = account.start, first = total;
  for (var i = 0; i < 4; i++) total += i;
  return [first, total];
}
for (var round = 0; round < 20; round++) f({ start: round });

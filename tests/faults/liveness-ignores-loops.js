// `limit` is read only at the top of the loop, before the guard that may fail.
function f(list, limit) {
  var total = 0;
  for (var i = 0; i < limit; i++) total += list[i];
  return total;
}
for (var round = 0; round < 2000; round++) f([1, 2, 3], 3);
print(f([1, 2.5, 3], 3));

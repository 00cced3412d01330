// The index is an unboxed double that has always been whole.
function f(list, n, halve) {
  var index = 1;
  if (halve) index = n * 0.5;
  return list[index];
}
for (var round = 0; round < 2000; round++) f([1, 2, 3], 4, round & 1);
print(f([1, 2, 3], 3, 1));

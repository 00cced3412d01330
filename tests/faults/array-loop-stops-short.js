function count(list) {
  var seen = 0;
  list.forEach(function () { seen++; });
  return seen;
}
for (var i = 0; i < 300; i++) count([1, 2, 3]);
print(count([1, 2, 3]));

// There are more live int32s than registers when the last sum overflows.
function spread(n, last) {
  var a = n + 1, b = n + 2, c = n + 3, d = n + 4, e = n + 5, f = n + 6, g = n + 7, h = n + 8;
  var i = n + 9, j = n + 10, k = n + 11, l = n + 12, m = n + 13, o = n + 14;
  return [last + 1, a, b, c, d, e, f, g, h, i, j, k, l, m, o].join();
}
for (var round = 0; round < 300; round++) spread(round, round);
print(spread(0, 2147483647));

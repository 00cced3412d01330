// So many values are live across so many guards that exits find them in the frame, and no record lists them.
function long(n, x, last) {
  var i0 = n + 0, d0 = x * 0.5, o0 = [n + 0], i1 = n + 1, d1 = x * 1.5, o1 = [n + 1],
    i2 = n + 2, d2 = x * 2.5, o2 = [n + 2], i3 = n + 3, d3 = x * 3.5, o3 = [n + 3],
    i4 = n + 4, d4 = x * 4.5, o4 = [n + 4], i5 = n + 5, d5 = x * 5.5, o5 = [n + 5],
    i6 = n + 6, d6 = x * 6.5, o6 = [n + 6], i7 = n + 7, d7 = x * 7.5, o7 = [n + 7],
    i8 = n + 8, d8 = x * 8.5, o8 = [n + 8], i9 = n + 9, d9 = x * 9.5, o9 = [n + 9],
    i10 = n + 10, d10 = x * 10.5, o10 = [n + 10], i11 = n + 11, d11 = x * 11.5, o11 = [n + 11];
  for (var sum = 0, trip = 0; trip < 3; trip++) {
    sum = sum + i0 + i1 + i2 + i3 + i4 + i5 + i6 + i7 + i8 + i9 + i10 + i11;
    i3 = i3 + trip;
    d3 = d3 + sum;
    o3 = [o3];
  }
  sum = sum * last;
  return [sum, i0, d0, o0, i1, d1, o1, i2, d2, o2, i3, d3, o3, i4, d4, o4, i5, d5, o5,
    i6, d6, o6, i7, d7, o7, i8, d8, o8, i9, d9, o9, i10, d10, o10, i11, d11, o11].join();
}
var length = 0;
for (var n = 10; n < 150; n++) length += long(n, n * 0.37, 2).length;
print(length, long(7, 2.25, 1 << 30));

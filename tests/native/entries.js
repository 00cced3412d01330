// One piece of code is entered at its loop and by calls, and bails out after each.
function total(list, n, step) {
  var sum = arguments.length, seen = { list: list };
  for (var i = 0; i < n; i++) sum += step + seen.list[i & 1];
  return [sum, seen.list.length, arguments[1]].join();
}
print(total([1, 2], 3, 1), total([1, 2], 900, 1), total([3, 4], 5, 2), total([3, 4], 0));
print(total([1, 2], 2000, 1 << 21), total([1.5, 2], 3, 1), total([1, 2], 4000, 0.5), total([1, 2], 2, "s"));

// One division has two results.
function factor(n, d) {
  var times = 0;
  while (times < 40 && n % d === 0) n /= d, times++;
  return [1 / n, times].join();
}
function both(n, d) { return [1 / (n % d), 1 / (n / d)].join(); }
for (var n = 1; n < 200; n++) factor(n, 2 + n % 3), both(n * 6, 1 + n % 3);
print(factor(1 << 30, 2), factor(-81, 3), factor(0, -5), both(7, 2), both(-2147483648, -1), both(5, 0));

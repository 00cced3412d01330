// Variables of each format that a handler reads, set between calls that may throw.
function step(calls, n, x) {
  var count = n + 1, size = x * 0.5, single = Math.fround(x), odd = n > 40;
  try {
    calls[0](); calls[1]();
    count = count * n; size = size + x; single = Math.fround(single + 0.25); odd = n > 90;
    calls[2](); calls[3]();
    count = count + n;
    calls[4](); calls[5]();
  } catch (error) {
    return [error, count + 1, size, Math.fround(single * 3), odd].join();
  }
  return count;
}
function throwingAt(index) {
  var calls = [Number, String, Boolean, Number, String, Boolean];
  calls[index] = index & 1 ? () => { throw "odd"; } : () => { throw "even"; };
  return calls;
}
var length = 0;
for (var n = 0; n < 150; n++) length += String(step(throwingAt(n % 7), n, n * 0.37)).length;
print(length, step(throwingAt(3), 1 << 20, 1.5), step(throwingAt(1), 2147483646, -0));

// Unwinding and catching with counts owned, through native and inlined frames.
function thrower(n, payload) {
  if (n % 3 == 0) throw payload;
  return [payload];
}
function middle(n) {
  var held = { n: n }, text = "s" + n;
  var result = thrower(n, [held, text]);
  return result.length + held.n + text.length;
}
function guarded(n) {
  var log = [], ratio = n / 4;
  try {
    log.push(middle(n));
    null_or(n).field;
  } catch (error) {
    log.push(error.length, ratio);
  } finally {
    log.push(n);
  }
  return log;
}
function null_or(n) { return n % 5 == 0 ? null : {}; }
var total = 0;
for (var i = 0; i < 400; i++) total += guarded(i).join().length;
print(total, guarded(3), guarded(5), guarded(7));
middle(9);

// The addition overflows while a negative int32 is in a register.
function shifted(a, b) {
  var negative = a - 1000;
  var sum = b + 1000;
  return negative + sum;
}
var last;
for (var i = 1; i < 300; i++) last = shifted(i, i);
print(last, shifted(1, 2147483647));

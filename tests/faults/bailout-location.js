// The addition overflows, and the interpreter needs both products.
function mix(a, b, c) {
  var x = a * 3, y = b * 5;
  var z = c + 1000;
  return [x, y, z].join();
}
var last;
for (var i = 1; i < 300; i++) last = mix(i, i + 1, i);
print(last, mix(1, 2, 2147483647));

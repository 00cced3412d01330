function shifted(n, count) {
  return n << count;
}
var bits = 0;
for (var i = 1; i < 300; i++) bits ^= shifted(i, i & 7);
print(bits, shifted(5, 33));

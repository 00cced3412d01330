// The operand of `typeof` is known to be null or undefined, whose names differ.
function f(cleared) {
  var nothing;
  if (cleared) nothing = null;
  return typeof nothing;
}
for (var round = 0; round < 2000; round++) f(round & 1);
print(f(0), f(1));

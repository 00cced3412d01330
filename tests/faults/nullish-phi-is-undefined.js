// The phi for `nothing` is null on one edge and undefined on the other.
function f(cleared) {
  var nothing;
  if (cleared) nothing = null;
  return nothing;
}
for (var round = 0; round < 2000; round++) f(round & 1);
print(f(0), f(1));

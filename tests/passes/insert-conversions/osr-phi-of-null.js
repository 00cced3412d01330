// The phi is always null once the OSR value is guarded.
// osr
// removes: phi(boxed)
// keeps: guard_type(null)
function f(n) {
  for (var nothing = null, i = 0; i < n; i++) nothing = null;
  return nothing;
}
f(100);

// The phi is always undefined once the OSR value is guarded.
// osr
// removes: phi(boxed)
// keeps: guard_type(undefined)
function f(n) {
  for (var nothing = void 0, i = 0; i < n; i++) nothing = void 0;
  return nothing;
}
f(100);

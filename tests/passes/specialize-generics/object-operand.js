// An object may have a `valueOf` that throws.
// unchanged
function f(a) {
  try {
    return a < 1;
  } catch (error) {
    return -1;
  }
}
f("1");
f({});

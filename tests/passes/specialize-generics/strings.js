// There is no instruction that orders strings, but doing so cannot throw.
// keeps: generic(Less)
// removes: catch
function f(a, b) {
  try {
    return typeof a < typeof b;
  } catch (error) {
    return -1;
  }
}
f(1, "one");
f("one", {});

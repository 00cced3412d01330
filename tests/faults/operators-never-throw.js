// `a` is a string or an object, so the comparison is generic. The two strings make the pass run.
function f(a, b) {
  try {
    return [a < 1, typeof a < typeof b];
  } catch (error) {
    return "caught";
  }
}
for (var round = 0; round < 2000; round++) f(round & 1 ? "1" : {}, round);
print(f({ valueOf() { throw 1; } }, 0));

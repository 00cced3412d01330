// The handler reads `step`, which has two values at four calls.
function f(calls) {
  var step = 1;
  try {
    calls[0](); calls[1]();
    step = 2;
    calls[2](); calls[3]();
  } catch (error) {
    return step;
  }
  return 0;
}
function fail() { throw 0; }
function throwingAt(index) {
  var calls = [Number, String, Boolean, Object];
  calls[index] = fail;
  return calls;
}
for (var round = 0; round < 2000; round++) f(throwingAt(round % 5));
print(f(throwingAt(0)), f(throwingAt(3)));

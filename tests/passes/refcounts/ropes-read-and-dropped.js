// Each rope grows when it is read, so the loop must free those that it has dropped.
// keeps: poll
function f(ropes) {
  for (var i = 0, sum = 0; i < ropes.length; i++) {
    sum += ropes[i].charCodeAt(0);
    ropes[i] = null;
  }
  return sum;
}
f(["a", "b"]);

// `dce` drops a read that nothing uses, and the reference then did not know that its capture is a cell.
function make(captured) {
  return function (x) { captured; return x; };
}
const hot = make(1);
print(hot(1), hot(2), hot(3));

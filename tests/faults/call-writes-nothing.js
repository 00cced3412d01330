// The call changes the property between its two loads.
function f(box, change) {
  var before = box.n;
  change();
  return box.n - before;
}
var box = { n: 0 };
var change = function () { this.n++; }.bind(box);
for (var round = 0; round < 2000; round++) f(box, change);
print(f(box, change));

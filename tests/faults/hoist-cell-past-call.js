// The loop calls a function that assigns the captured variable that it reads.
function make() {
  var count = 0;
  var bump = function () { count++; }.bind(null);
  return function f() {
    var total = 0;
    for (var i = 0; i < 4; i++) {
      total = (total + count) | 0;
      bump();
    }
    return total;
  };
}
var f = make();
for (var round = 0; round < 2000; round++) f();
print(f());

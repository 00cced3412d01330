function sum(a, b, c) { return a + b + (c || 0); }
function f(change, a) {
  var list = [a, 2];
  change(list);
  return sum.apply(null, list);
}
// A bound function is never inlined.
var keep = function () {}.bind(null), grow = function (list) { list.push(10); }.bind(null);
for (var i = 0; i < 200; i++) f(keep, i);
print(f(grow, 1));

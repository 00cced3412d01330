// The object is stored twice.
function f(box) {
  var item = [1];
  box.first = item;
  box.second = item;
}
var box = { first: null, second: null };
for (var round = 0; round < 2000; round++) f(box);
print(box.first.length);

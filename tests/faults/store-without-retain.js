// The object is both stored and returned.
function f(box) {
  var item = [1];
  box.item = item;
  return item;
}
var box = { item: null };
for (var round = 0; round < 2000; round++) f(box);
print(f(box).length);

// The call drops the heap's only reference to the loaded object.
function f(box, change) {
  var item = box.item;
  change();
  return item;
}
var box = { item: [0] };
var change = function () { this.item = [1]; }.bind(box);
for (var round = 0; round < 2000; round++) f(box, change);
print(f(box, change).length);

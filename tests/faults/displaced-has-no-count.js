// The array that the store displaces is never released.
function empty(box) { box.item = 0; }
var box = { item: 0 };
for (var i = 0; i < 300; i++) {
  box.item = [i];
  empty(box);
}
print(box.item);

// These objects are made with little room, and outgrow it.
function last(box) { return box.f; }
var boxes = [];
for (var i = 0; i < 300; i++) boxes.push({});
var sum = 0;
for (var box of boxes) {
  box.a = box.b = box.c = box.d = box.e = 1;
  box.f = 2;
  sum += last(box);
}
print(sum);

// The first store displaces a number. The call may put anything there before the second.
// adds: replace_slot
// removes one: store_slot
function f(point, change) {
  point.x += 1;
  change();
  point.x = 0;
}
f({ x: 1 }, Object);

// The call may free what was loaded.
// adds: retain
// adds: releasing
function f(box, change) { var item = box.item; change(); return item; }
for (var round = 0; round < 20; round++) f({ item: [] }, Date.now);

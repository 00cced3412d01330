// A new array's count moves into the store.
// never: retain
// never: release 
function f(box) { box.item = [1]; }
for (var round = 0; round < 20; round++) f({ item: null });

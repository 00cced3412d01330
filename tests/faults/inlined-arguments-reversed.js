// The order of an inlined call's arguments matters.
function subtract(a, b) { return a - b; }
function outer(a, b) { return subtract(a, b); }
for (var i = 0; i < 2000; i++) outer(i, 2);
print(outer(7, 2));

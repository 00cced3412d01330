// One site has overwritten and appended.
// adds: store_element
// adds: guard_appendable
// never: generic
function f(a, i) { a[i] = i; }
for (var i = 0; i < 5; i++) f([1, 2], i % 3);

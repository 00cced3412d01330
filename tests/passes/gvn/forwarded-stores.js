// Loads of a property, an element and a global get what was just stored.
// removes: load_slot
// removes: load_element
// removes one: load_global
var last = 0;
function f(point, list, n) { point.x = n; list[0] = n; last = n; return point.x + list[0] + last; }
for (var round = 0; round < 20; round++) f({ x: 0 }, [0], round);

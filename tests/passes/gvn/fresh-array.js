// A new array's length and elements are known.
// disable: scalar-replacement
// removes: load_element
// removes: guard_bounds
function f(n) { var pair = [n, 2]; return pair[0] + pair[1] + pair.length; }
for (var round = 0; round < 20; round++) f(round);

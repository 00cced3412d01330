// Without a loop, `build` has already seen everything.
// unchanged
function f(a, b) { return a < b ? a + 1 : b * 0.5; }
f(1, 2);
f(2, 1);

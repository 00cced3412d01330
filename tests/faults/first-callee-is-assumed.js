function double(x) { return x * 2; }
function negate(x) { return -x; }
function f(g, x) { return g(x); }
for (var i = 1; i < 200; i++) print(f(i % 2 ? double : negate, i));

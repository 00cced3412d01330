// The call sees one function while it warms up, and then another.
function one() { return 1; }
function two() { return 2; }
function call(f) { return f(); }
for (var i = 0; i < 2000; i++) call(one);
print(call(two));

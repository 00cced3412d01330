// The list of arguments has an entry slot, though the compiled code never reads it.
function none(...rest) { return 1; }
function first(a, b, ...rest) { return a + b; }
function mentions(a) { arguments; return a; }
function loops(n, ...rest) { let sum = 0; for (let i = 0; i < n; i++) sum += i; return sum; }
let total = loops(1000, 1);
for (let i = 0; i < 300; i++) total += none(1, 2, 3) + first(i, 2, 3) + mentions(i, 2) + loops(3);
print(total);

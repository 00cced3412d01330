// The typeof is folded, so no instruction uses the guarded argument.
function describe(a) { return typeof a; }
for (var i = 0; i < 2000; i++) describe(i);
print(describe("a"));

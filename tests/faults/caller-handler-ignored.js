// An exception from an inlined call belongs to its caller's handler.
function check(a) { if (a & 1) throw a; return 0; }
function attempt(a) { try { return check(a); } catch (thrown) { return thrown; } }
var total = 0;
for (var i = 0; i < 2000; i++) total += attempt(i);
print(total);

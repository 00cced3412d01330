// With NaN, a >= b and a < b are both false.
function atLeast(a, b) { return a >= b; }
for (var i = 0; i < 2000; i++) atLeast(i + 0.5, 99.5);
print(atLeast(NaN, 99.5));

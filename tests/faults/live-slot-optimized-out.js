// The sum bails out while a local is still to be read.
function total(a, b) { var kept = a & 7; return (a + b) + kept; }
for (var i = 0; i < 2000; i++) total(i, 1);
print(total(2147483647, 1));

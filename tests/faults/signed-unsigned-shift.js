// With its high bit set, the result of >>> is above every int32.
function unsigned(a, by) { return a >>> by; }
for (var i = 0; i < 2000; i++) unsigned(i, 0);
print(unsigned(-1, 0));

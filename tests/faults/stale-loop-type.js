// The variable is an int32 on the way into the loop, and a double on the way round.
function halve() { var x = 9; for (var i = 0; i < 3; i++) x = x / 2; return x; }
for (var n = 0; n < 2000; n++) halve();
print(halve());

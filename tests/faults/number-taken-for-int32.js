// The loop's variable is a number, and has always happened to be an int32.
function mask(step) { var x = 0, bits = 0; for (var i = 0; i < 3; i++) { bits = bits + x; x = step * 0.5; } return bits; }
for (var n = 0; n < 2000; n++) mask(2);
print(mask(3));

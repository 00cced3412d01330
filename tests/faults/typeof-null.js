// The operand's type is known while compiling, so typeof is folded.
function describe() { var nothing = null; return typeof nothing; }
for (var i = 0; i < 2000; i++) describe();
print(describe());

function second() { return arguments[1]; }
for (var i = 0; i < 300; i++) second(1, 2);
print(second(1));

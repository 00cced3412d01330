function has(array, index) { return index in array; }
for (var i = 0; i < 200; i++) has([1, 2, 3], 1);
print(has([1, , 3], 1));

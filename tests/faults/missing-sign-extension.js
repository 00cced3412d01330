function weekday(n) { return n % 7; }
for (var i = 1; i < 300; i++) weekday(i);
print(weekday(-50));

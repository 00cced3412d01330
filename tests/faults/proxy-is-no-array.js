function test(value) { return Array.isArray(value); }
for (var i = 0; i < 200; i++) test(i & 1 ? [] : i);
print(test(new Proxy([], {})));

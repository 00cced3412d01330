// The guard on the first argument is dropped, so the sum's exit no longer knows its type.
function pair(a, b) { return [b + 1, a]; }
for (var i = 0; i < 2000; i++) pair(i, i);
print(pair("a", 2147483647).join());

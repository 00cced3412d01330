// Truncating -2.75 first rounds the other way.
function f(x) {
  return (x + 6) | 0;
}
for (var round = 0; round < 2000; round++) f(round + 0.25);
print(f(-2.75));

// The guard that stands for the pruned branch has no result.
function f(n) {
  if (n < 0) return "negative";
  return n;
}
for (var round = 0; round < 2000; round++) f(round);
print(f(-1));

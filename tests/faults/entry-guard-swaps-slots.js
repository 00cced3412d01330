// The loop is entered by OSR with two guarded phis, whose slots must not be mixed up.
function f(total, n) {
  for (var i = 0; i < n; i++) total += i;
  return total;
}
print(f(0, 20000), f(0.5, 20000));

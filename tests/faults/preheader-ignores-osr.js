// A call starts the loop from 0. OSR starts it from wherever the interpreter has got to.
function f(n) {
  for (var total = 0, i = 0; i < n; i++) total += i;
  return total;
}
print(f(20000), f(3));

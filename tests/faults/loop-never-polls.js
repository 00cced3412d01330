// The output is right. Only an interrupt shows the fault, since it never stops the loop.
function sum(n) {
  var total = 0;
  for (var i = 0; i < n; i++) total = (total + i) | 0;
  return total;
}
print(sum(5000));

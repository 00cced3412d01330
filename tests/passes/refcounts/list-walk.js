// A phi owns its value, so each step retains the next node and releases the last.
// in loops
// adds: retain
// adds: release 
function f(node) {
  for (var count = 0; node !== null; node = node.next) count++;
  return count;
}
for (var round = 0; round < 20; round++) f({ next: { next: null } });

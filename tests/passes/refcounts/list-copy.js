// This loop allocates, so its poll may free. Each step retains the next node and releases the last.
// in loops
// keeps: poll
// adds: retain
// adds: release 
function f(node) {
  for (var copy = null; node !== null; node = node.next) copy = [copy];
  return copy;
}
f({ next: { next: null } });

// The loop's phi only borrows its node.
function last(node) {
  while (node.next !== null) node = node.next;
  return node.value;
}
var list = null;
for (var i = 0; i < 5; i++) list = { next: list, value: i };
for (var round = 0; round < 200; round++) last(list);
print(last(list));

// The last pair of the list is made between the outer pair and its first property. Without the guards that `gvn`
// removes, nothing said that adding to one leaves the other's shape alone.
function Pair(head, tail) { this.head = head; this.tail = tail; }
function list() {
  for (var all = null, i = arguments.length - 1; i >= 0; i--) all = new Pair(arguments[i], all);
  return all;
}
function wrap(x) {
  var inner = list("a", x);
  return new Pair(inner, null);
}
for (var round = 0; round < 5; round++) var last = wrap(round);

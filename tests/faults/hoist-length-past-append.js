// The loop grows an array, which may be the one whose length it reads.
function f(source, sink) {
  var total = 0;
  for (var i = 0; i < 4; i++) {
    sink.push(i);
    total += source.length;
  }
  return total;
}
var shared = [1, 2];
for (var round = 0; round < 2000; round++) f([1, 2], [3]);
print(f(shared, shared));

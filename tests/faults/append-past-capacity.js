function fill(n) {
  var list = [];
  for (var i = 0; i < n; i++) list.push(i);
  return list;
}
var lists = [];
for (var k = 0; k < 300; k++) lists.push(fill(9));
print(lists[299].join(), lists[298].join());

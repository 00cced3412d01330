// The output is right. Only the count of live objects shows the fault.
function replace(holder) {
  holder.item = [];
}
var holder = { item: [] };
for (var i = 0; i < 300; i++) replace(holder);
print(holder.item.length);

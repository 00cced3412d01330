function keep(holder, item) { holder.item = item; }
var holder = { item: null }, item = [1];
for (var i = 0; i < 300; i++) keep(holder, item);
print(holder.item[0]);

// Closures given to the array methods, and to a hand-written collection.
class List {
  constructor() { this.items = []; }
  add(item) { this.items.push(item); }
  each(visit) { for (let i = 0; i < this.items.length; i++) visit(this.items[i]); }
}

function report(orders, limit) {
  const large = orders.filter((order) => order.count > limit);
  const prices = large.map((order) => order.count * order.price);
  let dear = 0;
  prices.forEach((price) => { if (price > 500) dear++; });
  return prices.reduce((sum, price) => sum + price, dear) + (large.some((order) => order.price === limit) ? 1 : 0);
}

const orders = [], list = new List();
for (let i = 0; i < 200; i++) {
  orders.push({ count: (i * 7) % 23, price: (i * 13) % 101 });
  list.add(orders[i]);
}
let total = 0;
for (let round = 0; round < 80000 * SHARE; round++) {
  total = (total + report(orders, round & 15)) | 0;
  list.each((order) => { total ^= order.count; });
}
print(total);

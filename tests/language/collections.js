show("keys", () => [...new Map([[NaN, 1], [-0, 2], [0, 3], [0 / 0, 4], ["a" + "b", 5], ["ab", 6], [1.5 + 0.5, 7], [2, 8]])],
  () => new Map([1]), () => Map.prototype.has.call(new Set(), 1), () => new WeakSet().add(Symbol.for("x")),
  () => { const key = Symbol(), map = new WeakMap([[key, 1]]); return [map.get(key), map.delete(key), map.has(key), map.get(1)]; });
show("changes while iterating", () => {
  const set = new Set(Array(100).keys()), seen = [];
  for (const x of set) { seen.push(x); for (let y = x; y < x + 30; y++) set.delete(y); if (x == 0) set.add(5); }
  return seen;
}, () => { const set = new Set("ab"), keys = set.keys(); keys.next(); set.clear(); set.add("c"); return [keys.next(), keys.next(), set.add("d") && keys.next()]; });
show("queues", () => {
  const queue = [], model = new Map();
  let first = 0, last = 0, wrong = 0;
  for (let i = 0, seed = 1; i < 6000; i++) {
    const roll = (seed = seed * 48271 % 2147483647) % 8 + (i % 2000 > 1200 ? 3 : 0);
    if (roll < 3) queue.push({ i }), model.set(last++, i);
    else if (roll < 5) queue.unshift({ i }, { i }), model.set(--first, i).set(--first, i);
    else if (first < last) wrong += queue.shift().i != model.get(first), model.delete(first++);
  }
  return [wrong, queue.length == model.size, queue.every((item, index) => item.i == model.get(first + index))];
});
show("strings that share units", () => {
  let base = "x".repeat(200);
  for (let i = 0; i < 3; i++) (base += "y").charCodeAt(0);
  const [left, right, part] = [base + "left", base + "right", base.slice(1, -1) + "part"];
  return [left.slice(-6), right.slice(-7), part.slice(-7), base.slice(-4), (left + left).slice(205, 209)];
});
show("copies", () => [3, , 1].toSorted(), () => [1, , 2].toReversed(), () => [1, 2, 3].toSpliced(1, 1, "a", "b"), () => [1, 2].with(-1, 0), () => [].with(0),
  () => Int8Array.of(1, 2).with(0, 300), () => [0].concat({ length: 1, 0: "a", [Symbol.isConcatSpreadable]: true }));

// Counting in a `Map`, and a search that keeps a `Set`.
const words = Array.from({ length: 500 }, (_, i) => `word${(i * i) % 211}`);

function count() {
  const counts = new Map();
  for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  let sum = 0;
  for (const [word, times] of counts) sum += word.length * times;
  return sum;
}

function reach(start) {
  const seen = new Set([start]), pending = [start];
  while (pending.length > 0) {
    const at = pending.pop();
    for (const next of [(at * 3 + 1) % 401, (at * 5 + 2) % 401]) {
      if (!seen.has(next)) {
        seen.add(next);
        pending.push(next);
      }
    }
  }
  return seen.size;
}

let total = 0;
for (let round = 0; round < 10000 * SHARE; round++) total += count() + reach(round % 401);
print(total);

// Iterators, coroutines, symbols, BigInts and proxies in hot code, with types that change late.
function* range(n) { for (let i = 0; i < n; i++) if (i % 3) try { yield [i, i / 2]; } finally { closed++; } }
function sum(items) { let total = 0; for (const [a, b = 1] of items) { if (a > 40) break; total += a * b; } return total; }
function mix(a, b) { let c = a * b; c++; return [typeof c, c - a, -c, !(a - a), a === b, a < b, a & b].join(); }
function kind(x) { return (x ? "truthy " : "falsy ") + typeof x; }
function isPoint(x) { return x instanceof Point; }
function largest(first, ...rest) { return Math.max(first, ...rest); }
class Point { #x; constructor(x) { this.#x = x; } get x() { return this.#x++; } }
async function fold(n) { let total = 0; for await (const [i] of range(n)) total = total * 3 % 1001 + await i; return total; }

var closed = 0, seen = new Set(), total = 0;
for (let i = 0; i < 120; i++) {
  total += sum(i < 80 ? [[i, 2], [3]] : i % 2 ? range(50) : new Map([[1, 2]]));
  seen.add(i < 80 ? mix(i % 2, 3) : mix(BigInt(i % 2), 2n ** 64n));
  seen.add(kind(i < 80 ? i % 2 : [0n, 1n, Symbol.iterator, ""][i % 4]));
  if (i == 110) Object.defineProperty(Point, Symbol.hasInstance, { value: () => false });
  total += isPoint(i < 100 ? new Point(i) : new Proxy(new Point(i), {})) + largest(1, i, new Point(i).x);
}
print(total, closed, [...seen].join(" "));
fold(200).then(print);

// `for-of`, destructuring, spread and a generator.
function* neighbours([x, y]) {
  yield [x + 1, y];
  yield [x, y + 1];
}

const furthest = (...distances) => Math.max(...distances);

function walk(points) {
  let sum = 0;
  for (const [x, y] of points) sum += x * y;
  for (const { length } of points) sum += length;
  for (const point of points.slice(0, 8)) {
    for (const [x, y] of neighbours(point)) sum += furthest(x, y, 3);
  }
  let [a, b] = points[3];
  for (let i = 0; i < 100; i++) [a, b] = [b, (a + b) & 0xffff];
  return sum + a;
}

const points = Array.from({ length: 100 }, (_, i) => [i % 13, i % 7]);
let total = 0;
for (let round = 0; round < 100000 * SHARE; round++) total = (total + walk(points)) | 0;
print(total);

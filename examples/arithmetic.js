// Something for each of the example passes to work on.
function twice(n) {
  return n * 2;
}

function hash(n) {
  let state = 1, total = 0;
  for (let i = 0; i < n; i++) {
    total ^= state & 255;
    state = (state + i) & 255;
  }
  return total + 1;
}

function scaled(n, factor) {
  const given = [n, factor];
  const product = n * factor;
  return product < 0 ? given : product;
}

function slot(n) {
  return n % 8;
}

let total = 0;
for (let i = 0; i < 3000; i++) total += twice(i) + hash(i & 3) + slot(i) + scaled(i, 3);
print(total);

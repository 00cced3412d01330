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
  return total;
}

function slot(n) {
  return n % 8;
}

let total = 0;
for (let i = 0; i < 3000; i++) total += twice(i) + hash(i & 3) + slot(i);
print(total);

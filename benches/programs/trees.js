// Trees of short-lived arrays.
function grow(depth) {
  const node = new Array(depth === 0 ? 2 : 3);
  for (let i = 0; i < node.length; i++) node[i] = depth === 0 ? i : grow(depth - 1);
  return node;
}

function pairs(depth) {
  return depth === 0 ? [null, null] : [pairs(depth - 1), pairs(depth - 1)];
}

function size(node) {
  if (!Array.isArray(node)) return 1;
  let sum = 0;
  for (let i = 0; i < node.length; i++) sum += size(node[i]);
  return sum;
}

let total = 0;
for (let round = 0; round < 3000 * SHARE; round++) total += size(grow(7)) + size(pairs(10));
print(total);

function sum(n) {
  let total = 0;
  for (let i = 0; i < n; i++) total += i;
  return total;
}

for (let n = 0; n < 100; n++) sum(n % 5);
print(sum(10));

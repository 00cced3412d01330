// The loop turns hot, and is compiled on the guess that `total` is an int32. The guess is proved to be
// guarded, and it holds until the last call, where the sum overflows and native code bails out.
function sumOfSquares(n) {
  let total = 0;
  for (let i = 0; i < n; i++) total += i * i;
  return total;
}

for (let round = 0; round < 20; round++) sumOfSquares(1000);
print(sumOfSquares(1000));
print(sumOfSquares(30000));

// The reference read a virtual array's length from the heap, and made the array to answer `in`.
function hot(x) {
  let count = [x, 2].some((element) => element > 0) + (0 in [x]);
  for (let i = 0; i < 4; i++) count += [i].findIndex((element) => element >= 0);
  return count;
}
for (let round = 0; round < 5; round++) print(hot(1));

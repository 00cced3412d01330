// That a constant array's length is not negative mentions no unknown, so it was left out of the solver's query.
var words = new Int32Array(4);
words.set([1, -2, 300, 70000]);
function hot(index) {
  const array = words;
  index = array[index & 3];
  array[index & 7] *= index - 256;
  return index;
}
for (let round = 0; round < 8; round++) print(hot(round));

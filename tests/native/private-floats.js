// Native code stores a NaN as it is, until a script could see its bits. Each NaN here has its sign set.
function spoil(singles, doubles, zero, between) {
  for (var i = 0; i < 2; i++) singles[i] = doubles[i] = zero / zero;
  between(singles);
  for (; i < 4; i++) singles[i] = doubles[i] = zero / zero;
}
function spoilOne(array, zero) {
  array[0] = zero / zero;
}
var singles = new Float32Array(4), doubles = new Float64Array(4), other = new Float64Array(1), words;
var ignore = Object.is.bind(null), expose = ((array) => (words = new Int32Array(array.buffer))).bind(null);
for (var round = 0; round < 200; round++) {
  spoil(singles, doubles, round < 100 ? 0.5 : 0, ignore);
  spoilOne(other, round < 100 ? 0.5 : 0);
}
var copy = doubles.slice();

// The buffer comes to light in the middle of an activation, and then older code is entered again.
spoil(singles, doubles, 0, expose);
print(words, new Int32Array(doubles.buffer), new Int32Array(copy.buffer));
spoilOne(other, 0);
print(new Int32Array(other.buffer));

// A payload that a script made is kept by a copy.
words[0] = -2;
print(new Int32Array(singles.slice().buffer));

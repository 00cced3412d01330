// Each class of typed array, with values that wrap, clamp and round, and a NaN with a payload.
var inputs = [0, -1, 127, 128, 255.5, 256, -32769, 65537, 2147483648, 4294967295, 0.1, -0, 1e40, NaN, 2.5];
var copiers = [
  [Int8Array, (a, i, x) => { a[i] = x; a[0] = 200; return a[i] + a[0]; }],
  [Uint8Array, (a, i, x) => { a[i] = x; a[0] = -3; return a[i] + a[0]; }],
  [Uint8ClampedArray, (a, i, x) => { a[i] = x; a[0] = 300; return a[i] + a[0]; }],
  [Int16Array, (a, i, x) => { a[i] = x; a[0] = 40000; return a[i] + a[0]; }],
  [Uint16Array, (a, i, x) => { a[i] = x; a[0] = -3; return a[i] + a[0]; }],
  [Int32Array, (a, i, x) => { a[i] = x; a[0] = -3; return a[i] + a[0]; }],
  [Uint32Array, (a, i, x) => { a[i] = x; a[0] = -3; return a[i] + a[0]; }],
  [Float32Array, (a, i, x) => { a[i] = x; a[0] = 0.1; return a[i] + a[0]; }],
  [Float64Array, (a, i, x) => { a[i] = x; a[0] = 0.1; return a[i] + a.length; }],
];
for (var [type, copy] of copiers) {
  var array = new type(inputs.length + 1), results = [];
  for (var round = 0; round < 8; round++)
    for (var i = 0; i < inputs.length; i++) results[i] = copy(array, i + 1, inputs[i]);
  print(results);
}

var bits = new Int32Array(4), doubles = new Float64Array(bits.buffer), singles = new Float32Array(bits.buffer);
function launder(pattern) {
  bits[0] = bits[1] = pattern;
  var boxed = [doubles[0], singles[0]];
  doubles[1] = -doubles[0];
  return boxed + " " + bits[3];
}
for (i = 0; i < 100; i++) launder(0x3ff12345);
print(launder(-1), launder(0x7ff40001));

function singles_only(out, a, b) {
  var f = Math.fround;
  for (var i = 0; i < out.length; i++)
    out[i] = f(f(f(a[i] * b[i]) + f(Math.sqrt(f(Math.abs(a[i]))))) / f(f(-b[i]) - f(1.5)));
}
var a = new Float32Array(inputs), b = new Float32Array(inputs.slice().reverse()), out = new Float32Array(a.length);
for (i = 0; i < 100; i++) singles_only(out, a, b);
print(out.join());

// More arrays than there are registers for the addresses of their elements, and a call that keeps none.
function many(a, b, c, d, e, f, g, h, j, k, l, m, call) {
  for (var i = 0; i < 4; i++) {
    a[i] = b[i] + c[i] + d[i] + e[i] + f[i] + g[1];
    if (i & 1) call(i);
    h[i] = j[i] + k[i] + l[i] + m[i] + a[i];
  }
  return h.join();
}
var views = copiers.concat(copiers).map(([type], n) => new type([n, n + 1, n * 2, 7]));
views[12] = Math.max.bind(null);
for (i = 0; i < 100; i++) results = many.apply(null, views);
print(results);

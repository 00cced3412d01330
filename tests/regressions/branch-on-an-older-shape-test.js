// `gvn` reuses the first test of the shape for the third property. The validator looked only at the later guard.
function f({ a, b, c }) { return c ? a : b; }
const xs = [{ a: 1, b: 2 }, { c: 1, b: 3, a: 4 }];
let t = 0; for (let i = 0; i < 50; i++) t += f(xs[i & 1]); print(t);

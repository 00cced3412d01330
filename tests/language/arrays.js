const after = (a, f) => () => [f(a), a];
show("making", () => Array(2), () => new Array(1, 2), () => Array("2"), () => Array(-1), () => Array(1.5),
  () => Array.of(2), () => Array.from("a𝒳"), () => Array.from({ length: 2 }, (x, i) => i), () => Array.from([1, , 2]));
show("ends", after([1], a => a.push(2, 3)), after([1, , ], a => a.pop()), after([], a => a.pop()),
  after([1, , 2], a => a.shift()), after([, 1], a => a.unshift(7, 8)), () => Object.freeze([1]).pop(),
  () => Object.freeze([]).push(1), () => [1, 2].at(-1));
show("splice", after([1, 2, 3, 4], a => a.splice(1, 2)), after([1, , 3], a => a.splice(-2, 1, 7, 8)),
  after([1, 2], a => a.splice(1)), after([1, 2], a => a.splice()), after([1, 2], a => a.splice(0, undefined, 0)));
show("copies", () => [1, , 3].slice(1), () => [1, 2, 3].slice(-2, -1), () => [1].concat(2, [3, , [4]]),
  () => [1, [2, , [3]]].flat(), () => [1, [[2]]].flat(Infinity), () => [1, 2].flatMap(x => [x, [x]]));
show("in place", () => [1, , 2, 3].reverse(), () => Array(3).fill(0, 1), () => [1, 2, 3, 4, 5].copyWithin(1, 0, 3),
  () => [1, 2, , 4].copyWithin(0, 2));
show("searching", () => [1, NaN, 1].indexOf(1, 1), () => [NaN].indexOf(NaN), () => [NaN].includes(NaN),
  () => [, ].includes(), () => [, ].indexOf(), () => [1, 1].lastIndexOf(1, -2), () => [1, 1].lastIndexOf(1, undefined),
  () => [1, 2, 3].find(x => x > 1), () => [, 1].findIndex(x => !x));
show("callbacks", () => [1, , 3].map((x, i) => x * i), () => [1, 2, 3].filter(x => x & 1), () => [, 1].every(x => x),
  () => [0, 1].some(function (x) { return x == this; }, 1), () => [, "a", "b"].reduce((a, b) => a + b),
  () => ["a", "b"].reduceRight((a, b, i) => a + b + i, ""), () => [, ].reduce(() => 0), () => [].map(1),
  () => { let n = 0; [1, 2, 3].forEach((x, i, a) => { n++; a.pop(); }); return n; });
show("sorting", () => [10, 9, undefined, , 1].sort(), () => [10, 9, 1].sort((a, b) => a - b),
  () => ["b1", "a1", "b0", "a0"].sort((a, b) => a.charCodeAt(0) - b.charCodeAt(0)),
  () => [2, 1].sort(() => { throw 1; }), () => [].sort(1),
  () => Array.from({ length: 50 }, (x, i) => i).sort((a, b) => (a * 7 + b) % 3 - 1).length);
show("joining", () => [1, null, , [2, 3]].join("-"), () => String([1, [2]]), () => { let a = [1]; a.push(a); return a.join(); });
const like = () => ({ 0: "a", 2: "c", length: 3 });
show("array-likes", after(like(), o => [].shift.call(o)), after(like(), o => [].push.call(o, 1)),
  after(like(), o => [].splice.call(o, 0, 1)), () => [].map.call("ab", c => c + c), () => [].pop.call(null),
  () => [].push.call({ length: 2 ** 53 - 1 }, 1), () => [].map.call({ length: 2 ** 32 }, x => x),
  () => (function () { return [].slice.call(arguments, 1); })(1, 2));
const bytes = () => new Uint8Array([10, 9, 200]);
show("typed", () => bytes().map(x => x * 2), () => bytes().filter(x => x > 9), () => bytes().sort(),
  () => new Float64Array([NaN, 0, -0, -1]).sort(), () => bytes().reverse().join(), () => bytes().indexOf(9),
  () => bytes().reduce((a, b) => a + b), () => bytes().slice(1).fill(300, 1), () => Int8Array.from([1, 2], x => x * 100),
  () => Int8Array.of(1, 2), () => bytes().copyWithin(0, 2), () => bytes().forEach.call([], x => x));
show("destructuring stops at the end",
  () => { Array.prototype[1] = 9; try { const [a, b = -1] = [5], [, c] = [5, , ]; return [a, b, c]; } finally { Array.prototype.length = 0; } },
  () => { Object.prototype[2] = 9; try { const [a, b, c] = (function () { return arguments; })(1, 2); return [a, b, c]; } finally { delete Object.prototype[2]; } },
  () => { const list = [], [a = list.push(1, 2), b] = list; return [a, b]; },
  () => { const list = [undefined], [a = list.push(7), b] = list; return [a, b]; });

// Compiled code takes a short way through these built-ins, which must end where the long way does.
const pop = (list) => list.pop();
const parse = (text) => parseInt(text);
const parseIn = (text, radix) => parseInt(text, radix);
const cut = (text, from, to) => [text.slice(from, to), text.substring(from, to), text.charAt(from)].join("|");
function store(map, set, key) { map.set(key, key); set.add(key); return [map.get(key), map.has(key), set.has(key)]; }
const filled = (length, from) => new Array(length).fill(1, from).join("");
const map = new Map(), set = new Set();
for (let i = 0; i < 200; i++) { pop([i]); parse(i); parseIn(i, 10); cut("abcdef", 1, 3); store(map, set, i); filled(3, 0); }

const attempt = (action) => { try { return action(); } catch (e) { return e.name; } };
const readOnlyLength = Object.defineProperty([1], "length", { writable: false });
print([[], [1, , ], Object.freeze([1]), Object.seal([1]), readOnlyLength].map((list) => attempt(() => pop(list))).join());
Array.prototype[1] = "inherited";
print(pop([1, , ]));
delete Array.prototype[1];
print([-0, -0.5, 1e21, 1e-7, 2 ** 31, -3.9, NaN, " 12px", "0x1f"].map((text) => 1 / parse(text)).join());
print([0, 2, 16, 37, undefined].map((radix) => parseIn(11, radix)).join());
for (const [from, to] of [[-2, 9], [4, 1], [6, 6], [1.5, undefined], [NaN, -1], [0, 6]]) print(cut("abcd\u20acf", from, to));
print([-0, NaN, 1.5, "1", 10n, map].map((key) => store(map, set, key).slice(1)).join(" "), map.size, 1 / map.get(0));
print(attempt(() => store({ __proto__: Map.prototype }, set, 1)), attempt(() => store(map, { __proto__: Set.prototype }, 1)));
print(filled(0, 0), filled(4, 2), filled(4, -1), filled(70000, 69998));

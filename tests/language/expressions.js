let log;
const noisy = (name, value) => ({ toString() { log.push(name); return value; } });
const logged = f => () => { log = []; f(); return log; };
show("keys convert once",
  logged(() => ({})[noisy("key", "a")] += 1),
  logged(() => ({})[noisy("key", "a")]++),
  logged(() => `${noisy("a", 1)}${log.push("b")}`));
show("updates",
  () => { let s = "5"; return [s++, s, --s]; },
  () => { let o = { x: "1" }, a = [2]; return [o.x++, ++o.x, a[0]--, a[0] **= 3, o.x]; },
  () => { let x = 1; return x + (x = 5) + x; },
  () => { let a = [0, 0], i = 0; a[i++] = i++; return a; });
show("logic",
  () => [0 || "a", 0 && "a", 0 ?? "a", null ?? "a", !(1 && 0) ? "t" : "f"],
  () => { let o = { a: 0, b: 1 }, c; return [o.a ||= 2, o["b"] ||= 3, o.b &&= 4, c ??= 5, o]; },
  () => { const c = 1; c ||= 2; return c; });
show("optional chains",
  () => { let n = null; return [n?.a.b.c, n?.[0], n?.(), n?.a(), delete n?.a]; },
  () => { let o = { m() { return this === o; } }; return [o?.m(), o.m?.(), (o?.m)(), o.x?.(), (0, o.m)()]; },
  () => (null?.a).b);
show("destructuring",
  () => { let { a, b: c = 2, ["d"]: [e, , f] } = { a: 1, d: "xyz" }; return [a, c, e, f]; },
  () => { let a = 1, b = 2; [a, b] = [b, a]; return [a, b]; },
  () => { let o = {}, x; return [({ a: o.p, x = 3, b: o["q"] = 4 } = { a: 1 }), o, x]; },
  () => { let {} = null; },
  () => { let [] = 1; },
  () => { try { throw { a: 1 }; } catch ({ a, b = a }) { return b; } });
show("names",
  () => { let a = () => {}, b = class {}, c; c = function () {}; return [a, b, c]; },
  () => ({ a: () => {}, ["b" + 1]: function () {}, 1e21() {}, c: function d() {} }),
  () => Object.getOwnPropertyDescriptor({ get ["x" + 1]() {} }, "x1").get,
  () => ({ ["k" + 1]: class { static name() {} } }).k1.name);
show("literals",
  () => [0x10, 0o17, 017, 0b11, 1_000, .5e1, -0, 2147483648, -2147483648],
  () => ["\101\x41\u0041\u{41}", "\ud800\ufffd".charCodeAt(0), `\udc00${1}\ufffd`.charCodeAt(2)],
  () => [1, , 2, , ],
  () => [Object.getPrototypeOf({ __proto__: null }), Object.keys({ ["__proto__"]: null, 0: 1, "-1": 2 })],
  () => { if (false) /dead/.test(eval("1")); return "alive"; });
show("a long array literal", () => {
  let a = [
    ,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,
    ,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,
    ,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,
    7, , 8, , ];
  return [a.length, Object.keys(a)];
});

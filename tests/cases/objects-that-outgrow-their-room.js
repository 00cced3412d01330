// Compiled code finds a property in its object's own block only if every object of that shape has it there.
class Particle { constructor(x) { this.x = x; this.y = x + 0.5; } }
function move(p) { p.x += 1; p.y *= 2; return p.x + p.y; }
function extend(p, n) { p.a = n; p.b = n + 1; p.c = n + 2; p.d = n + 3; p.e = n + 4; p.f = n + 5; return p; }
function extras(p) { return p.x + p.a + p.c + p.f; }

const early = [];
for (let i = 0; i < 200; i++) { early.push(new Particle(i)); move(early[i]); }
let total = 0;
for (let i = 0; i < 200; i++) total += extras(extend(new Particle(i), i));
for (const p of early) total += extras(extend(p, 1)) + move(p);
print(total);

// The same shapes, reached in other ways.
const made = [Object.create(Particle.prototype), Object.setPrototypeOf({}, Particle.prototype)];
made.push(Reflect.construct(function () {}, [], Particle));
for (const p of made) { p.x = 1; p.y = 2; print(move(p), extras(extend(p, 3))); }

// A literal's code is compiled before a literal with less room gets its shape.
function area(box) { return box.w * box.h * box.d * box.t; }
for (let i = 0; i < 200; i++) area({ w: i, h: 2, d: 3, t: 4 });
const late = {};
late.w = 5; late.h = 6; late.d = 7; late.t = 8;
print(area(late), area(JSON.parse('{"w":1,"h":2,"d":3,"t":9}')), area({ ...late }));

// Elements, deletion and freezing keep the properties.
const indexed = new Particle(1);
indexed[0] = "zero";
indexed[70000] = indexed;
print(move(indexed), indexed[0], Object.keys(indexed).join());
const shrunk = extend(new Particle(2), 2);
delete shrunk.b;
print(move(shrunk), extras(shrunk), move(Object.freeze(new Particle(3))));

// A number is stored over a number, and then over an object.
const holder = new Particle(0);
holder.y = { valueOf() { return 4; } };
print(move(holder), move(holder));

// Inside a function, the name of its variable means the function only if nothing else is ever written there.
const probes = [
  () => { const f = (n) => n ? f(n - 1) : f; return f(3) === f; },
  () => { function f() { return f; } const g = f; f = 1; return g(); },
  () => { var f = function () { return f; }, g = f; [f] = [2]; return g(); },
  () => { var f = function () { return f; }, g = f; ({ f } = { f: 3 }); return g(); },
  () => { var f = function () { return f; }, g = f; for (f of [4]); return g(); },
  () => { var f = function () { return f; }, g = f; for (var f in { 5: 0 }); return g(); },
  () => { var f = function () { return f; }, g = f; f++; return g(); },
  () => { var f = function () { f = 6; return f; }; return f(); },
  () => { var made = []; for (var i = 0; i < 2; i++) { var f = () => f; made.push(f); } return made[0]() === made[1]; },
  () => { var made = [], f; do made.push(f = () => f); while (made.length < 2); return made[0]() === made[1]; },
  () => { var made = []; for (var i = 0; i < 2; i++) { let f = () => f; made.push(f); } return made[0]() === made[0]; },
  () => { var f, make = () => f = () => f, one = make(); return make() === one(); },
  () => {
    var made = [], f;
    while (made.length < 2) try { made.push(f = () => f); return; } finally { continue; }
    return made[0]() === made[1];
  },
  () => (function (f) { f = () => f; const g = f; arguments[0] = 7; return g(); })(0),
  () => { function f() { return f; } const g = f; { function f() {} } return g() === g; },
  () => { function f() { return 1; } function f() { return f; } return f() === f; },
  () => { var g; { function f() { return f; } g = f; } f = 8; return g() === g; },
  () => { const f = function f() { return f; }; return f() === f; },
  () => { const f = function* () { yield f; }; return f().next().value === f; },
  () => { const f = (a = f) => () => a === f; return f()() + " " + f.name; },
  () => { function F(n) { if (n) this.next = new F(n - 1); } return new F(2).next.next instanceof F; },
  () => { var f = function () { return f; }, g = f; try { throw 0; } catch (f) { var f = 9; } return g() === g; },
];
for (let round = 0; round < 40; round++) for (const probe of probes) probe();
print(probes.map((probe) => probe()).join("\n"));

// A hot caller has the loop of `forEach` and its like inlined, and then meets what that loop did not expect.
function sum(list, scale) { let total = 0; list.forEach((x, i) => { total += x * scale + i; }); return total; }
function any(list, limit) { return list.some((x) => x > limit); }
function all(list, limit) { return list.every(function (x) { return x < limit + this.slack; }, { slack: 1 }); }
function first(list, limit) { return list.find((x) => !(x <= limit)); }
function where(list, limit) { return list.findIndex((x) => !(x <= limit)); }
function fold(list, start) { return list.reduce((total, x, i) => total * 2 + x - i, start); }
function grow(list, more) { let seen = 0; list.forEach((x) => { seen++; if (more) list.push(x); }); return seen; }
function shrink(list, cut) { let seen = 0; list.forEach(() => { seen++; if (cut) list.length = 2; }); return seen; }
function caught(list, bad) {
  try { list.forEach((x) => { if (x === bad) throw new RangeError(x); }); } catch (e) { return e.message; }
  return "none";
}
const callers = [sum, any, all, first, where, fold, grow, shrink, caught];
function report(make, argument) { print(callers.map((caller) => String(caller(make(), argument))).join(" ")); }

for (let round = 0; round < 150; round++) for (const caller of callers) caller([1, 2, 3, 4], 0);
report(() => [1, 2, 3, 4], 3);
report(() => [], 3);
report(() => [1, , 3, , ], 3);
report(() => [0.5, "2", 2 ** 31], 2);
report(() => { const sparse = [1]; sparse[5000] = 7; return sparse; }, 0);
report(() => Object.setPrototypeOf({ 0: 4, 1: 5, length: 2, push() {} }, Array.prototype), 4);
Array.prototype[1] = 9;
report(() => [1, , 3], 5);
delete Array.prototype[1];
Array.prototype.some = Array.prototype.every;
Array.prototype.forEach = () => {};
report(() => [1, 2, 3, 4], 3);

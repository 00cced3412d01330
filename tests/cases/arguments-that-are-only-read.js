// An array stands in for these `arguments`, and no program may be able to tell.
function sum() { for (var total = 0, i = 0; i < arguments.length; i++) total += arguments[i]; return total; }
function chain() { var all = arguments, list = null; for (var i = all.length - 1; i >= 0; i--) list = [all[i], list]; return list; }
function pick() { return arguments[arguments[0]]; }
function strictPick() { "use strict"; return arguments[arguments[0]]; }
function twice() { return [arguments[arguments[0]] === arguments[arguments[0]], arguments[1], arguments.length]; }
function early() { try { all[0]; } catch (e) { var all = arguments; return e.name + all[0]; } }
function rewritten() { var all = arguments, all = [1]; return all["push"] === [].push; }
function receiver() { return arguments[0]() + arguments[0]`` + (delete arguments[1]); }
function callers(n) { return sum(n, 1) + sum() + chain(n, 2)[0] + pick(1, n) + strictPick(1, n) + twice(1, n)[1]; }
for (var round = 0; round < 200; round++) callers(round);

const attempt = (action) => { try { return action(); } catch (e) { return e.name; } };
print(callers(0.5), sum(1, "2", 3), chain(1, 2, 3).flat(3).join());
Array.prototype[5] = "array";
print([-1, -0, 0.5, 5, "1", "length", "push", { toString: () => "1" }].map((key) => typeof pick(key, null)).join());
print(pick("callee") === pick, attempt(() => strictPick("callee")), pick(Symbol.iterator) === [].values);
Object.defineProperty(Object.prototype, "self", { configurable: true, get() { this[1] = Array.isArray(this); this.length = 9; return this; } });
print(twice("self", 1).join());
delete Object.prototype.self;
print(early(1), rewritten(), receiver(function () { return Array.isArray(this); }, 2));

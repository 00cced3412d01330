// Arguments that are only passed on become an array, and then nothing. An `apply` that is not the standard one must
// still get an arguments object, and a spread must still see a changed length.
function count(a, b, ...rest) { return `${a} ${b} ${rest.length} ${rest}`; }
function forward() { return count.apply(this, arguments); }
class Base { constructor(...parts) { this.parts = parts.join("+"); } }
class Derived extends Base {}
function spread(grows, ...list) {
  if (grows) list.push("more");
  return count(...list);
}
function hot(round, grows) {
  return [forward(round), forward(1, 2, round, 4), new Derived(round, 2).parts, spread(grows, round, 2)].join(", ");
}
for (let round = 0; round < 200; round++) hot(round, false);
print(hot(5, false));
print(hot(6, true));
count.apply = (self, list) => `${Object.prototype.toString.call(list)} ${list.callee === forward} ${[...list]}`;
print(hot(7, false));

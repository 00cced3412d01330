// A hot array method runs as bytecode, with its callback inlined. It must visit what the built-in would, when the
// callback makes holes, changes the length or throws.
const meddlers = [
  (list) => {},
  (list) => { delete list[2]; },
  (list) => { list.length = 2; },
  (list) => { list.push(9); },
  (list) => { delete list[3]; Array.prototype[3] = 7; },
  (list) => { throw new RangeError(); },
];
function attempt(method, meddle) {
  const list = [1, 2, 3, 4];
  let log = "";
  function visit(value, index, array) {
    if (index === 1) meddle(array);
    log += `${index}=${value}${this?.mark ?? ""} `;
    return value > 2;
  }
  function gather(total, value, index, array) { return total + visit(value, index, array); }
  try {
    const result = method === "reduce" ? list.reduce(gather) : list[method](visit, { mark: "!" });
    return `${log}-> ${result}${Array.isArray(result) ? ` at ${Object.keys(result)}` : ""}`;
  } catch (error) {
    return log + error.name;
  } finally {
    Array.prototype.length = 0;
  }
}
for (const method of ["forEach", "map", "filter", "some", "every", "find", "findIndex", "reduce"]) {
  for (let round = 0; round < 120; round++) attempt(method, meddlers[0]);
  print(method, meddlers.map((meddle) => attempt(method, meddle)).join(" | "));
}

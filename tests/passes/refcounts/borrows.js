// Loads that no call outlives need no counts.
// never: retain
// never: release
function f(line) { return line.from.x + line.to.x; }
for (var round = 0; round < 20; round++) f({ from: { x: 1 }, to: { x: round } });

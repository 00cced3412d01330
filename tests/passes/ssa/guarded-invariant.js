// A variable that the loop only guards needs no phi.
// removes: local
// never: phi(boxed) : any
// adds: upsilon
function f(point) {
  for (var total = 0, i = 0; i < 4; i++) total += point.x;
  return total;
}
for (var round = 0; round < 20; round++) f({ x: round });

// An instruction climbs out of both loops.
// in loops
// removes: mul_f64
function f(x) {
  for (var total = 0.5, i = 0; i < 3; i++) for (var j = 0; j < 3; j++) total += x * x;
  return total;
}
for (var round = 0; round < 20; round++) f(round + 0.5);

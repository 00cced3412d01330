// Moves damped springs, rounding each operation to single precision.
function step(position, velocity, dt) {
  for (var i = 0; i < position.length; i++) {
    var force = Math.fround(Math.fround(-position[i]) - Math.fround(velocity[i] * 0.0009765625));
    var speed = Math.fround(velocity[i] + Math.fround(force * Math.fround(dt)));
    velocity[i] = speed;
    position[i] += Math.fround(speed * Math.fround(dt));
  }
}
function simulate(steps) {
  var position = new Float32Array(4000), velocity = new Float32Array(4000), sum = 0;
  for (var i = 0; i < position.length; i++) position[i] = 1 + i / 7;
  for (i = 0; i < steps; i++) step(position, velocity, 0.01);
  for (i = 0; i < position.length; i++) sum += position[i];
  return sum;
}
print(simulate(Math.ceil(60000 * SHARE)));

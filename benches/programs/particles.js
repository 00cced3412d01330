// Objects with double fields, updated in a loop.
class Vector {
  constructor(x, y) { this.x = x; this.y = y; }
  minus(other) { return new Vector(this.x - other.x, this.y - other.y); }
  get squaredLength() { return this.x * this.x + this.y * this.y; }
}

class Particle {
  constructor(i) {
    this.position = new Vector(Math.cos(i) * i, Math.sin(i) * i);
    this.velocity = new Vector(0.5, -0.25);
    this.mass = 1 + i / 16;
  }

  fallToward(other, step) {
    const offset = other.position.minus(this.position), distance = offset.squaredLength + 0.5;
    const pull = (step * other.mass) / (distance * Math.sqrt(distance));
    this.velocity.x += offset.x * pull;
    this.velocity.y += offset.y * pull;
  }
}

function advance(particles, step) {
  for (const particle of particles) for (const other of particles) particle.fallToward(other, step);
  for (const { position, velocity } of particles) {
    position.x += velocity.x * step;
    position.y += velocity.y * step;
  }
}

const particles = Array.from({ length: 32 }, (_, i) => new Particle(i));
for (let round = 0; round < 50000 * SHARE; round++) advance(particles, 0.001);
print(particles[0].position.x.toFixed(3));

function gcd(a, b) {
  while (b !== 0) {
    const rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

for (let i = 1; i < 200; i++) assertEqual(gcd(6 * i, 4 * i), 2 * i);

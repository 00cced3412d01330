function assertEqual(found, expected) {
  if (found !== expected) throw new Error(`expected ${expected}, and found ${found}`);
}

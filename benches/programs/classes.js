// An expression tree whose nodes are of several classes, with accessors, `super` and `instanceof`.
class Expression {
  constructor(weight) { this.weight = weight; }
  get isLeaf() { return false; }
}
class Literal extends Expression {
  constructor(value) { super(1); this.value = value; }
  get isLeaf() { return true; }
  evaluate() { return this.value; }
}
class Variable extends Expression {
  constructor(index) { super(1); this.index = index; }
  get isLeaf() { return true; }
  evaluate(scope) { return scope[this.index]; }
}
class Binary extends Expression {
  constructor(left, right) { super(left.weight + right.weight); this.left = left; this.right = right; }
}
class Sum extends Binary {
  evaluate(scope) { return (this.left.evaluate(scope) + this.right.evaluate(scope)) | 0; }
}
class Product extends Binary {
  evaluate(scope) { return Math.imul(this.left.evaluate(scope), this.right.evaluate(scope)); }
}

function grow(depth, seed) {
  if (depth === 0) return seed % 3 === 0 ? new Literal(seed & 15) : new Variable(seed & 3);
  const left = grow(depth - 1, (seed * 5 + 1) & 1023), right = grow(depth - 1, (seed * 7 + 2) & 1023);
  return seed & 2 ? new Sum(left, right) : new Product(left, right);
}

function countProducts(node) {
  if (node.isLeaf) return 0;
  return (node instanceof Product ? 1 : 0) + countProducts(node.left) + countProducts(node.right);
}

let total = 0;
for (let round = 0; round < 8000 * SHARE; round++) {
  const tree = grow(8, round & 1023);
  for (let x = 0; x < 8; x++) total = (total + tree.evaluate([x, round, 3, 5])) | 0;
  total = (total + countProducts(tree)) | 0;
}
print(total);

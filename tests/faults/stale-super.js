var child = { __proto__: { size: 1 }, f() { return super.size; } };
for (var i = 0; i < 20; i++) child.f();
Object.setPrototypeOf(child, { size: 2 });
print(child.f());

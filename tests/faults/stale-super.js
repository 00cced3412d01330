var child = { __proto__: { size: 1 }, f() { return super.size; } };
for (var i = 0; i < 200; i++) child.f();
Object.setPrototypeOf(child, { size: 2 });
print(child.f());

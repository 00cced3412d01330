// adds: new_object
// adds: peeled
function add(a, b) { return { x: a.x + b.x, y: a.y + b.y }; }
function f(start, n) {
    let sum = start;
    for (let i = 0; i < n; i++) sum = add(sum, { x: i, y: 1 });
    return sum.x + sum.y;
}
for (let i = 0; i < 20; i++) f({ x: i, y: 2 }, 5);

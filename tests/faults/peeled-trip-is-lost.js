// The first trip has an object from outside, and the others a new one.
function add(a, b) {
    return { x: a.x + b };
}
function sum(start, n) {
    let total = start;
    for (let i = 0; i < n; i++) total = add(total, i + 1);
    return total.x;
}
let all = 0;
for (let i = 0; i < 200; i++) all += sum({ x: i }, 3);
print(all);

// unchanged
function f(n) {
    let last = { x: 0 };
    for (let i = 0; i < n; i++) last = { x: last.x + i };
    return last.x;
}
f(5), f(6);

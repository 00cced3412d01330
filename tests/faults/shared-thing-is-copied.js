// The sum overflows while two variables hold the virtual counter.
function bump(x, step) {
    const counter = { x };
    const alias = counter;
    const by = step + 1;
    alias.x = by;
    return counter.x;
}
for (let i = 0; i < 200; i++) bump(i, 3);
print(bump(1, 2147483647));

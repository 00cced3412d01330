// The sum overflows while the box is virtual.
function area(x, y, scale) {
    const box = { x, y };
    const factor = scale + 1;
    return box.x * factor + box.y;
}
for (let i = 0; i < 200; i++) area(i, 2, 3);
print(area(1, 2, 2147483647));

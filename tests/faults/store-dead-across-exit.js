// The sum overflows between the two stores.
function update(o, step) {
    o.x = 1;
    const by = step + 1;
    o.x = o.x + by;
}
const o = { x: 0 };
for (let i = 0; i < 200; i++) update(o, i);
update(o, 2147483647);
print(o.x);

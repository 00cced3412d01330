// removes: new_object
function f(c, a) {
    const chosen = c ? { x: a } : { x: 2 };
    return chosen.x;
}
f(true, 1), f(false, 2), f(true, 3);

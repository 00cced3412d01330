// removes one: store_slot
function f(o, a) { o.x = 1; o.x = a; }
f({ x: 0 }, 1), f({ x: 0 }, 2);

// After the pass:
// graph converted {
// b0:
//     v0 = argument(3) : any @0
//     v1 = argument(4) : any @0
//       r1 = resume @2 [_, _, _, v0, v1, v0, 1]
//     v4 = guard_shape(s0) v0 : object @2 else r1 shape
//     store_slot("x", 0) v4, v1 @5
//     return undefined @7
// }

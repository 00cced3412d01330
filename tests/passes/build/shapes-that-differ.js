// Each shape gets an arm.
// adds: has_shape
// adds: guard_shape
// never: generic
function f(o) { return o.x; }
f({ x: 1 });
f({ y: 2, x: 1 });

// After the pass:
// graph cps {
// b0:
//     v0 = argument(3) : any @0
//     v1 = has_shape(s0) v0 : boolean @1
//     branch v1 @1 -> b1, b2
// b1:
//     v3 = pin(object) v0 : object @1
//     v4 = load_slot("x", 0) v3 : any @1
//     set_local(x4) v4 @2
//     jump @2 -> b3
// b2:
//       r1 = resume @1 [_, _, _, _, v0]
//     v5 = guard_shape(s1) v0 : object @1 else r1 shape
//     v6 = load_slot("x", 1) v5 : any @1
//     set_local(x4) v6 @2
//     jump @2 -> b3
// b3 at r2:
//     v11 = local_phi(x4) : any @2
//       r2 = resume @2 [_, _, _, _, x4]
//     v12 = get_local(x4) : any @2
//     return v12 @2
// }

// The prototype is guarded, and the method inlined.
// adds: guard_shape(s1) o0
// adds: guard_object
// adds: guard_stack(1)
// never: generic
class Point { constructor() { this.x = 1; } getX() { return this.x; } }
function f(p) { return p.getX(); }
f(new Point());

// After the pass:
// i1 = inline f1 @4
// graph cps {
// b0:
//     v0 = argument(3) : any @0
//       r0 = resume @0 [_, _, _, v0]
//     guard_stack(1) @0 else r0 stack
//       r1 = resume @2 [_, _, _, _, v0, v0]
//     v1 = guard_shape(s0) v0 : object @2 else r1 shape
//     v3 = guard_shape(s1) o0 : object @2 else r1 shape
//     v4 = load_slot("getX", 1) v3 : any @2
//     v6 = guard_object(o2) v4 : object @2 else r1 identity
//       r2 = resume @4 [_, _, _, _]
//       r3 = resume @i1:1 [_, _, _, v1] in r2 knowing {3: object}
//     v8 = guard_shape(s0) v1 : object @i1:1 else r3 shape
//     v9 = load_slot("x", 0) v8 : any @i1:1
//     return v9 @5
// }

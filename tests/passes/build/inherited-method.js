// The prototype is guarded, and the method inlined.
// adds: guard_shape(s1) o0
// adds: guard_callee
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
//     set_local(x3) v0 @0
//       r1 = resume @2 [_, _, _, _, v0, v0]
//     v2 = guard_shape(s0) v0 : object @2 else r1 shape
//     v4 = guard_shape(s1) o0 : object @2 else r1 shape
//     v5 = load_slot("getX", 1) v4 : any @2
//       r2 = resume @4 [_, _, _, _, v5, v2] knowing {5: object}
//     v6 = guard_callee(f1) v5 : object @4 else r2 callee
//       r3 = resume @4 [_, _, _, _]
//       r4 = resume @i1:1 [_, _, _, v2] in r3 knowing {3: object}
//     v8 = guard_shape(s0) v2 : object @i1:1 else r4 shape
//     v9 = load_slot("x", 0) v8 : any @i1:1
//     return v9 @5
// }

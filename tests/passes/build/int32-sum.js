// Operands and results that were always int32s.
// adds: guard_type(int32)
// adds: add_i32(overflow)
// never: generic
function f(a, b) { return a + b; }
f(1, 2);

// After the pass:
// graph cps {
// b0:
//     v0 = argument(3) : any @0
//     v1 = argument(4) : any @0
//       r0 = resume @0 [_, _, _, v0, v1]
//     v2 = guard_type(int32) v0 : int32 @0 else r0 argument
//     v3 = guard_type(int32) v1 : int32 @0 else r0 argument
//       r1 = resume @2 [_, _, _, _, _, v2, v3] knowing {5: int32, 6: int32}
//     v4 = add_i32(overflow) v2, v3 : int32 @2 else r1 overflow
//     return v4 @3
// }

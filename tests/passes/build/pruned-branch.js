// One side has never run.
// adds: guard_false
// never: branch
// never: generic
function f(a) { if (a < 0) return String(a); return a; }
f(1);

// After the pass:
// graph cps {
// b0:
//     v0 = argument(3) : any @0
//       r0 = resume @0 [_, _, _, v0]
//     v1 = guard_type(int32) v0 : int32 @0 else r0 argument
//     v3 = compare_i32(less) v1, 0 : boolean @2
//       r1 = resume @2 [_, _, _, v1, v1, 0] knowing {3: int32, 4: int32}
//     guard_false v3 @3 else r1 unreached
//     return v1 @10
// }

// The counter is an int32 on both ways into the loop.
// in loops
// removes: guard_type(int32)
function f(n) { var s = 0; for (var i = 0; i < n; i++) s += i; return s; }
f(9);

// After the pass:
// graph cps {
// b0:
//     v0 = argument(3) : any @0
//       r0 = resume @0 [_, _, _, v0, _, _]
//     v1 = guard_type(int32) v0 : int32 @0 else r0 argument
//     set_local(x4) 0 @1
//     set_local(x5) 0 @3
//     jump @4 -> b2
// b2 preheader:
//     jump @4 -> b1
// b1 loop_header at r1:
//     v7 = local_phi(x4) : int32 @4
//     v8 = local_phi(x5) : int32 @4
//       r1 = resume @4 [_, _, _, v1, x4, x5]
//     poll @4
//     v10 = get_local(x5) : int32 @5
//     v11 = pin(int32) v10 : int32 @7
//     v12 = compare_i32(less) v10, v1 : boolean @7
//     branch v12 @8 -> b3, b4
// b3:
//     v14 = get_local(x4) : int32 @9
//     v15 = pin(int32) v14 : int32 @11
//       r3 = resume @11 [_, _, _, v1, _, v10, v14, v10] knowing {3: int32, 5: int32, 6: int32, 7: int32}
//     v16 = add_i32(overflow) v14, v10 : int32 @11 else r3 overflow
//     set_local(x4) v16 @12
//       r4 = resume @14 [_, _, _, v1, v16, _, v10] knowing {3: int32, 4: int32, 6: int32}
//     v19 = add_i32(overflow) v10, 1 : int32 @14 else r4 overflow
//     set_local(x5) v19 @15
//     jump @16 -> b1
// b4:
//     v22 = get_local(x4) : int32 @17
//     return v22 @18
// }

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
//     set_local(x3) v1 @0
//     set_local(x4) 0 @1
//     set_local(x5) 0 @3
//     jump @4 -> b2
// b2 preheader:
//     jump @4 -> b1
// b1 loop_header at r1:
//     v8 = local_phi(x3) : int32 @4
//     v9 = local_phi(x4) : int32 @4
//     v10 = local_phi(x5) : int32 @4
//       r1 = resume @4 [_, _, _, x3, x4, x5]
//     claim v8 is v1
//     poll @4
//     v12 = get_local(x5) : int32 @5
//     v13 = pin(int32) v12 : int32 @7
//     v14 = compare_i32(less) v12, v1 : boolean @7
//     branch v14 @8 -> b3, b4
// b3:
//     v16 = get_local(x4) : int32 @9
//     v17 = pin(int32) v16 : int32 @11
//       r3 = resume @11 [_, _, _, v1, _, v12, v16, v12] knowing {3: int32, 5: int32, 6: int32, 7: int32}
//     v18 = add_i32(overflow) v16, v12 : int32 @11 else r3 overflow
//     set_local(x4) v18 @12
//       r4 = resume @14 [_, _, _, v1, v18, _, v12] knowing {3: int32, 4: int32, 6: int32}
//     v21 = add_i32(overflow) v12, 1 : int32 @14 else r4 overflow
//     set_local(x5) v21 @15
//     jump @16 -> b1
// b4:
//     v24 = get_local(x4) : int32 @17
//     return v24 @18
// }

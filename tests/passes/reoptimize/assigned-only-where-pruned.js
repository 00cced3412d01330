// With its assignment pruned, the loop leaves `step` alone, and need not read it.
// in loops
// removes: get_local(x3)
function f(step) { var s = 0; for (var i = 0; i < 9; i++) { if (i > 99) step = 1; s += step; } return s; }
f(2);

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
//     set_local(x3) v1 @4
//     jump @4 -> b1
// b1 loop_header at r1:
//     v8 = local_phi(x3) : int32 @4
//     v9 = local_phi(x4) : int32 @4
//     v10 = local_phi(x5) : int32 @4
//       r1 = resume @4 [_, _, _, x3, x4, x5]
//     claim v8 is v1
//     poll @4
//     v12 = get_local(x5) : int32 @5
//     v14 = pin(int32) v12 : int32 @7
//     v15 = compare_i32(less) v12, 9 : boolean @7
//     branch v15 @8 -> b3, b4
// b3:
//     v18 = compare_i32(greater) v12, 99 : boolean @11
//       r3 = resume @11 [_, _, _, x3, x4, v12, v12, 99] knowing {3: int32, 4: int32, 5: int32, 6: int32}
//     guard_false v18 @12 else r3 unreached
//     v20 = get_local(x4) : int32 @15
//     v22 = pin(int32) v20 : int32 @17
//     v23 = pin(int32) v1 : int32 @17
//       r4 = resume @17 [_, _, _, v1, _, v12, v20, v1] knowing {3: int32, 5: int32, 6: int32, 7: int32}
//     v24 = add_i32(overflow) v20, v1 : int32 @17 else r4 overflow
//     set_local(x4) v24 @18
//       r5 = resume @20 [_, _, _, v1, v24, _, v12] knowing {3: int32, 4: int32, 6: int32}
//     v27 = add_i32(overflow) v12, 1 : int32 @20 else r5 overflow
//     set_local(x5) v27 @21
//     jump @22 -> b1
// b4:
//     v30 = get_local(x4) : int32 @23
//     return v30 @24
// }

// The outer loop comes back in through the preheader.
// osr
// adds: b1 loop_header
// never: generic
function f() { var s = 0; for (var i = 0; i < 9; i++) for (var j = 0; j < 20; j++) s += j; return s; }
f();

// After the pass:
// graph cps osr @11 {
// b0 osr:
//     v0 = osr_value(3) : any @11
//     v1 = osr_value(4) : any @11
//     v2 = osr_value(5) : any @11
//     set_local(x3) v0 @11
//     set_local(x4) v1 @11
//     set_local(x5) v2 @11
//     jump @11 -> b1
// b1 loop_header at r1:
//     v7 = local_phi(x3) : any @11
//     v8 = local_phi(x4) : any @11
//     v9 = local_phi(x5) : any @11
//       r1 = resume @11 [_, _, _, x3, x4, x5]
//     jump @11 -> b2
// b2 loop_header at r2:
//     v11 = local_phi(x3) : any @11
//     v12 = local_phi(x5) : any @11
//       r2 = resume @11 [_, _, _, x3, x4, x5]
//     poll @11
//     v14 = get_local(x5) : any @12
//       r3 = resume @14 [_, _, _, x3, x4, v14, v14, 20]
//     v16 = guard_type(int32) v14 : int32 @14 else r3 type
//     v17 = compare_i32(less) v16, 20 : boolean @14
//     branch v17 @15 -> b3, b4
// b3:
//     v19 = get_local(x3) : any @16
//       r4 = resume @18 [_, _, _, _, x4, v16, v19, v16] knowing {5: int32, 7: int32}
//     v20 = guard_type(int32) v19 : int32 @18 else r4 type
//     v21 = add_i32(overflow) v20, v16 : int32 @18 else r4 overflow
//     set_local(x3) v21 @19
//       r5 = resume @21 [_, _, _, v21, x4, _, v16] knowing {3: int32, 6: int32}
//     v24 = add_i32(overflow) v16, 1 : int32 @21 else r5 overflow
//     set_local(x5) v24 @22
//     jump @23 -> b2
// b4:
//     v27 = get_local(x4) : any @24
//       r6 = resume @25 [_, _, _, x3, _, _, v27]
//     v28 = guard_type(int32) v27 : int32 @25 else r6 type
//     v29 = add_i32(overflow) v28, 1 : int32 @25 else r6 overflow
//     set_local(x4) v29 @26
//     poll @4
//     v33 = compare_i32(less) v29, 9 : boolean @7
//     branch v33 @8 -> b5, b6
// b5:
//     set_local(x5) 0 @10
//     jump @10 -> b1
// b6:
//     v38 = get_local(x3) : any @28
//     return v38 @29
// }

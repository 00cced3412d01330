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
//     v12 = local_phi(x4) : any @11
//     v13 = local_phi(x5) : any @11
//       r2 = resume @11 [_, _, _, x3, x4, x5]
//     poll @11
//     v15 = get_local(x5) : any @12
//       r3 = resume @14 [_, _, _, x3, x4, v15, v15, 20]
//     v17 = guard_type(int32) v15 : int32 @14 else r3 type
//     v18 = compare_i32(less) v17, 20 : boolean @14
//     branch v18 @15 -> b3, b4
// b3:
//     v20 = get_local(x3) : any @16
//       r4 = resume @18 [_, _, _, _, x4, v17, v20, v17] knowing {5: int32, 7: int32}
//     v21 = guard_type(int32) v20 : int32 @18 else r4 type
//     v22 = add_i32(overflow) v21, v17 : int32 @18 else r4 overflow
//     set_local(x3) v22 @19
//       r5 = resume @21 [_, _, _, v22, x4, _, v17] knowing {3: int32, 6: int32}
//     v25 = add_i32(overflow) v17, 1 : int32 @21 else r5 overflow
//     set_local(x5) v25 @22
//     jump @23 -> b2
// b4:
//     v28 = get_local(x4) : any @24
//       r6 = resume @25 [_, _, _, x3, _, _, v28]
//     v29 = guard_type(int32) v28 : int32 @25 else r6 type
//     v30 = add_i32(overflow) v29, 1 : int32 @25 else r6 overflow
//     set_local(x4) v30 @26
//     poll @4
//     v34 = compare_i32(less) v30, 9 : boolean @7
//     branch v34 @8 -> b5, b6
// b5:
//     set_local(x5) 0 @10
//     jump @10 -> b1
// b6:
//     v39 = get_local(x3) : any @28
//     return v39 @29
// }

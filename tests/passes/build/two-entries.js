// The OSR block meets the normal path at the preheader.
// osr and calls
// adds: entry_switch
// adds: preheader at
function f(n) {
  for (var total = 0, i = 0; i < n; i++) total += i;
  return total;
}
f(10);
f(100);

// After the pass:
// graph cps call osr @4 {
// b0:
//     v0 = osr_value(0) : any @0
//     entry_switch @0 -> b1, b2
// b1:
//     v2 = argument(3) : any @0
//       r0 = resume @0 [_, _, _, v2, _, _]
//     v3 = guard_type(int32) v2 : int32 @0 else r0 argument
//     set_local(x4) 0 @1
//     set_local(x5) 0 @3
//     set_local(x3) v3 @4
//     jump @4 -> b3
// b2 osr:
//     v4 = osr_value(3) : any @4
//     v5 = osr_value(4) : any @4
//     v6 = osr_value(5) : any @4
//     set_local(x3) v4 @4
//     set_local(x4) v5 @4
//     set_local(x5) v6 @4
//     jump @4 -> b3
// b3 preheader at r2:
//     v16 = local_phi(x3) : any @4
//     v17 = local_phi(x4) : any @4
//     v18 = local_phi(x5) : any @4
//       r2 = resume @4 [_, _, _, x3, x4, x5]
//     jump @4 -> b4
// b4 loop_header at r3:
//     v20 = local_phi(x4) : any @4
//     v21 = local_phi(x5) : any @4
//       r3 = resume @4 [_, _, _, x3, x4, x5]
//     poll @4
//     v23 = get_local(x5) : any @5
//     v24 = get_local(x3) : any @6
//       r4 = resume @7 [_, _, _, v24, x4, v23, v23, v24]
//     v25 = guard_type(int32) v23 : int32 @7 else r4 type
//     v26 = guard_type(int32) v24 : int32 @7 else r4 type
//     v27 = compare_i32(less) v25, v26 : boolean @7
//     branch v27 @8 -> b5, b6
// b5:
//     v29 = get_local(x4) : any @9
//       r5 = resume @11 [_, _, _, v26, _, v25, v29, v25] knowing {3: int32, 5: int32, 7: int32}
//     v30 = guard_type(int32) v29 : int32 @11 else r5 type
//     v31 = add_i32(overflow) v30, v25 : int32 @11 else r5 overflow
//     set_local(x4) v31 @12
//       r6 = resume @14 [_, _, _, v26, v31, _, v25] knowing {3: int32, 4: int32, 6: int32}
//     v34 = add_i32(overflow) v25, 1 : int32 @14 else r6 overflow
//     set_local(x5) v34 @15
//     jump @16 -> b4
// b6:
//     v37 = get_local(x4) : any @17
//     return v37 @18
// }

// The waiting frame has an int32 in `last`, but a call starts it as a string, so only `i` is guarded.
// osr and calls
// adds: phi(int32)
// never: guard_type(number)
function f() {
  for (var last = "none", i = 0; i < 100; i++) if (i & 1) last = i;
  return last;
}
f();

// After the pass:
// graph ssa call osr @4 {
// b0:
//     v0 = osr_value(0) : any @0
//     entry_switch @0 -> b1, b2
// b1:
//     upsilon(v12) "none" @4
//     upsilon(v13) 0 @4
//     jump @4 -> b3
// b2 osr:
//     v2 = osr_value(3) : any @4
//     v3 = osr_value(4) : any @4
//       r7 = resume @4 [_, _, _, v2, v3]
//     v46 = guard_type(int32) v3 : int32 @4 else r7 speculative_phi
//     upsilon(v12) v2 @4
//     upsilon(v13) v46 @4
//     jump @4 -> b3
// b3 preheader at r2:
//     v12 = phi(boxed) : any @4
//     v13 = phi(int32) : int32 @4
//       r2 = resume @4 [_, _, _, v12, v13]
//     upsilon(v15) v12 @4
//     upsilon(v16) v13 @4
//     jump @4 -> b4
// b4 loop_header at r3:
//     v15 = phi(boxed) : any @4
//     v16 = phi(int32) : int32 @4
//       r3 = resume @4 [_, _, _, v15, v16]
//     poll @4
//       r4 = resume @7 [_, _, _, v15, v16, v16, 100]
//     v20 = guard_type(int32) v16 : int32 @7 else r4 type
//     v21 = compare_i32(less) v20, 100 : boolean @7
//     branch v21 @8 -> b5, b6
// b5:
//     v24 = and v20, 1 : int32 @11
//     v25 = truthy v24 : boolean @12
//     branch v25 @12 -> b7, b8
// b7:
//     upsilon(v30) v20 @15
//     jump @15 -> b9
// b8 split_edge:
//     upsilon(v30) v15 @15
//     jump @15 -> b9
// b9 at r5:
//     v30 = phi(boxed) : any @15
//       r5 = resume @15 [_, _, _, v30, v20]
//       r6 = resume @16 [_, _, _, v30, _, v20] knowing {5: int32}
//     v31 = add_i32(overflow) v20, 1 : int32 @16 else r6 overflow
//     upsilon(v15) v30 @4
//     upsilon(v16) v31 @4
//     jump @18 -> b4
// b6:
//     return v15 @20
// }

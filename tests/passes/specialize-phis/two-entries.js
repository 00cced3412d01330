// `total` starts as an int32 and turns into a double, so its OSR value is guarded as any number.
// osr and calls
// removes: phi(boxed)
// adds: guard_type(number)
// adds: guard_type(int32)
function f(n) {
  for (var total = 0, i = 0; i < n; i++) total += 0.5;
  return total;
}
f(10);
f(100);

// After the pass:
// graph ssa call osr @4 {
// b0:
//     v0 = osr_value(0) : any @0
//     entry_switch @0 -> b1, b2
// b1:
//     v2 = argument(3) : any @0
//       r7 = resume @4 [_, _, _, v2, 0, 0]
//     v50 = guard_type(int32) v2 : int32 @4 else r7 speculative_phi
//     upsilon(v16) v50 @4
//     upsilon(v17) 0 @4
//     upsilon(v18) 0 @4
//     jump @4 -> b3
// b2 osr:
//     v4 = osr_value(3) : any @4
//     v5 = osr_value(4) : any @4
//     v6 = osr_value(5) : any @4
//       r8 = resume @4 [_, _, _, v4, v5, v6]
//     v51 = guard_type(int32) v4 : int32 @4 else r8 speculative_phi
//     v52 = guard_type(number) v5 : number @4 else r8 speculative_phi
//     v53 = guard_type(int32) v6 : int32 @4 else r8 speculative_phi
//     upsilon(v16) v51 @4
//     upsilon(v17) v52 @4
//     upsilon(v18) v53 @4
//     jump @4 -> b3
// b3 preheader at r2:
//     v16 = phi(int32) : int32 @4
//     v17 = phi(float64) : number @4
//     v18 = phi(int32) : int32 @4
//       r2 = resume @4 [_, _, _, v16, v17, v18]
//     upsilon(v20) v17 @4
//     upsilon(v21) v18 @4
//     jump @4 -> b4
// b4 loop_header at r3:
//     v20 = phi(float64) : number @4
//     v21 = phi(int32) : int32 @4
//       r3 = resume @4 [_, _, _, v16, v20, v21]
//     poll @4
//       r4 = resume @7 [_, _, _, v16, v20, v21, v21, v16]
//     v25 = guard_type(int32) v21 : int32 @7 else r4 type
//     v26 = guard_type(int32) v16 : int32 @7 else r4 type
//     v27 = compare_i32(less) v25, v26 : boolean @7
//     branch v27 @8 -> b5, b6
// b5:
//       r5 = resume @11 [_, _, _, v26, _, v25, v20, 0.5] knowing {3: int32, 5: int32}
//     v31 = guard_type(number) v20 : number @11 else r5 type
//     v32 = add_f64 v31, 0.5 : number @11
//       r6 = resume @14 [_, _, _, v26, v32, _, v25] knowing {3: int32, 4: number, 6: int32}
//     v35 = add_i32(overflow) v25, 1 : int32 @14 else r6 overflow
//     upsilon(v20) v32 @4
//     upsilon(v21) v35 @4
//     jump @16 -> b4
// b6:
//     return v20 @18
// }

// Two stores take the place of four Upsilons, and the guard between the calls finds `step` in the frame.
// adds: flushed int32
// adds: set_local
// adds: local_phi
// removes: phi(int32)
function f(call, n) {
  var step = n + 1;
  try {
    call(); call();
    step = n * n;
    call(); call();
  } catch (error) {
    return step;
  }
}
for (var round = 0; round < 20; round++) f(round & 1 ? Number : String, round);

// After the pass:
// x0 = flushed int32
// graph converted {
// b0:
//     v0 = argument(3) : any @0
//     v1 = argument(4) : any @0
//       r0 = resume @0 [_, _, _, v0, v1, _, _]
//     v2 = guard_type(int32) v1 : int32 @0 else r0 argument
//       r1 = resume @2 [_, _, _, v0, v2, _, _, v2, 1] knowing {4: int32, 7: int32}
//     v4 = add_i32(overflow) v2, 1 : int32 @2 else r1 overflow
//     set_local(x0) v4 @6
//     v7 = generic(Call 0) v0, undefined : any @6 -> b1, b2
// b1:
//     v9 = generic(Call 0) v0, undefined : any @10 -> b3, b4
// b3:
//       r4 = resume @14 [_, _, _, v0, _, x0, _, v2, v2] knowing {5: int32, 7: int32, 8: int32}
//     v11 = mul_i32(overflow) v2, v2 : int32 @14 else r4 overflow
//     set_local(x0) v11 @18
//     v13 = generic(Call 0) v0, undefined : any @18 -> b5, b6
// b5:
//     v15 = generic(Call 0) v0, undefined : any @22 -> b7, b8
// b7:
//     return undefined @29
// b8:
//     v16 = catch : any @22
//     jump @25 -> b9
// b6:
//     v14 = catch : any @18
//     jump @25 -> b9
// b4:
//     v10 = catch : any @10
//     jump @25 -> b9
// b2:
//     v8 = catch : any @6
//     jump @25 -> b9
// b9 at r3:
//     v26 = local_phi(x0) : int32 @25
//       r3 = resume @25 [_, _, _, _, _, v26, _, _]
//     v38 = box v26 : int32 @27
//     return v38 @27
// }

// removes: div_i32
// adds: div_rem_i32
// adds: quotient
function f(n, d) {
  return n % d === 0 ? n / d : n;
}
for (var round = 0; round < 20; round++) f(round, 3);

// After the pass:
// graph converted {
// b0:
//     v0 = argument(3) : any @0
//     v1 = argument(4) : any @0
//       r0 = resume @0 [_, _, _, v0, v1]
//     v2 = guard_type(int32) v0 : int32 @0 else r0 argument
//     v3 = guard_type(int32) v1 : int32 @0 else r0 argument
//       r1 = resume @2 [_, _, _, v2, v3, v2, v3] knowing {3: int32, 4: int32, 5: int32, 6: int32}
//     v4 = div_rem_i32(overflow, negative_zero) v2, v3 : int32 @2 else r1 overflow
//     v6 = compare_i32(equal) v4, 0 : boolean @4
//     branch v6 @5 -> b1, b2
// b1:
//       r2 = resume @8 [_, _, _, _, _, v2, v3] knowing {5: int32, 6: int32}
//     v8 = quotient(overflow, negative_zero) v4 : int32 @8 else r2 overflow
//     upsilon(v13) v8 @11
//     jump @11 -> b3
// b2:
//     upsilon(v13) v2 @11
//     jump @11 -> b3
// b3 at r3:
//     v13 = phi(int32) : int32 @11
//       r3 = resume @11 [_, _, _, _, _, v13]
//     v18 = box v13 : int32 @11
//     return v18 @11
// }

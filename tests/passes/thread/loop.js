// A read is linked to the phi, and the phi to the store before the loop and the one in it.
// adds: = set_local
function f(n) {
  for (var i = 0; i < n; i++);
  return i;
}
f(10);

// After the pass:
// graph threaded {
// b0:
//     v0 = argument(3) : any @0
//       r0 = resume @0 [_, _, _, v0, _]
//     v1 = guard_type(int32) v0 : int32 @0 else r0 argument
//     v3 = set_local(x4) 0 @1
//     jump @2 -> b2
// b2 preheader:
//     jump @2 -> b1
// b1 loop_header at r1:
//     v6 = local_phi(x4) v3, v14 : int32 @2
//       r1 = resume @2 [_, _, _, v1, x4]
//     poll @2
//     v8 = get_local(x4) v6 : int32 @3
//     v10 = compare_i32(less) v8, v1 : boolean @5
//     branch v10 @6 -> b3, b4
// b3:
//       r3 = resume @8 [_, _, _, v1, _, v8] knowing {3: int32, 5: int32}
//     v13 = add_i32(overflow) v8, 1 : int32 @8 else r3 overflow
//     v14 = set_local(x4) v13 @9
//     jump @10 -> b1
// b4:
//     return v8 @12
// }

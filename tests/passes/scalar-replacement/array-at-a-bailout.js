// adds: recover new_array
// never: load_element
function f(a, b) {
    const pair = [a, b];
    return a * b + pair[1];
}
f(2, 3), f(4, 5);

// After the pass:
// graph ssa {
// b0:
//     v0 = argument(3) : any @0
//     v1 = argument(4) : any @0
//       r0 = resume @0 [_, _, _, v0, v1, _]
//     v2 = guard_type(int32) v0 : int32 @0 else r0 argument
//     v3 = guard_type(int32) v1 : int32 @0 else r0 argument
//       v16 = recover new_array v2, v3 : object @2
//       r4 = resume @6 [_, _, _, _, _, v16, v2, v3] knowing {5: object, 6: int32, 7: int32}
//     v6 = mul_i32(overflow, negative_zero) v2, v3 : int32 @6 else r4 overflow
//       v18 = recover new_array v2, v3 : object @2
//       r5 = resume @9 [_, _, _, _, _, _, v6, v18, 1] knowing {6: int32, 7: object}
//     v10 = guard_bounds 1, 2 : int32(1) @9 else r5 bounds
//       v19 = recover new_array v2, v3 : object @2
//       r6 = resume @9 [_, _, _, _, _, _, v6, v19, 1] knowing {6: int32, 7: object}
//     v12 = guard_type(int32) v3 : int32 @9 else r6 type
//       r3 = resume @10 [_, _, _, _, _, _, v6, v12] knowing {6: int32, 7: int32}
//     v14 = add_i32(overflow) v6, v12 : int32 @10 else r3 overflow
//     return v14 @11
// }

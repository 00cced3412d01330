// The element is only returned, but must still not be a hole.
// keeps: guard_type
// removes: guard_type(int32)
function f(a) { return a[0]; }
f([1]);

// After the pass:
// graph cps {
// b0:
//     v0 = argument(3) : any @0
//       r1 = resume @2 [_, _, _, _, v0, 0]
//     v2 = guard_class(array) v0 : object @2 else r1 class
//     v3 = dense_length v2 : int32 @2
//     v4 = guard_bounds 0, v3 : int32(0) @2 else r1 bounds
//     v5 = load_element v2, v4 : any @2
//     v6 = guard_type(number|boolean|undefined|null|string|object|cell|uninitialized|constructing|optimized_out|symbol|bigint) v5 : number|boolean|undefined|null|string|object|cell|uninitialized|constructing|optimized_out|symbol|bigint @2 else r1 type
//     return v6 @3
// }

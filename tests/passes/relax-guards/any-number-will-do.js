// The only use is a double operation.
// removes: guard_type(int32)
// adds: guard_type(number)
function f(a) { return a * 0.5; }
f(1);

// After the pass:
// graph cps {
// b0:
//     v0 = argument(3) : any @0
//       r0 = resume @0 [_, _, _, v0]
//     v1 = guard_type(number) v0 : number @0 else r0 argument
//     v3 = mul_f64 v1, 0.5 : number @2
//     return v3 @3
// }

// An inlined throw is a jump to the handler.
// adds: inline f1
// never: throw 
// never: generic
function fail(a) { throw a; }
function f(a) { try { fail(a); } catch (thrown) { return thrown; } }
f(1);

// After the pass:
// i1 = inline f1 @3
// graph cps {
// b0:
//     v0 = argument(3) : any @0
//       r0 = resume @0 [_, _, _, v0, _]
//     guard_stack(1) @0 else r0 stack
//     v1 = guard_type(int32) v0 : int32 @0 else r0 argument
//     v2 = load_global("fail") : any @0
//     v4 = guard_object(o0) v2 : object @0 else r0 identity
//     set_local(x4) v1 @6
//     return v1 @8
// }

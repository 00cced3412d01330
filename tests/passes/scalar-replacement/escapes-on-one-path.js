// The object is made in the branch that throws it.
// keeps: new_object
// removes: load_slot
function f(a) {
    const made = { x: a };
    if (a < 0) throw made;
    return made.x;
}
for (const a of [1, -1, 2, -2]) try { f(a); } catch {}

// After the pass:
// graph ssa {
// b0:
//     v0 = argument(3) : any @0
//       r0 = resume @0 [_, _, _, v0, _]
//     v1 = guard_type(int32) v0 : int32 @0 else r0 argument
//     v7 = compare_i32(less) v1, 0 : boolean @7
//     branch v7 @8 -> b1, b2
// b1:
//     v13 = new_object(s0) : object @10
//     add_slot(s1) v13, v1 @10
//     throw v13 @10
// b2:
//     return v1 @13
// }

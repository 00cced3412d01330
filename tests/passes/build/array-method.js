// The method's loop is inlined into its caller, and the callback into that.
// adds: loop_header
// never: generic(Call
function f(list, limit) { return list.some((element) => element > limit); }
for (var round = 0; round < 200; round++) f([1, 2, 3], round & 3);

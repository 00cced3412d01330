// `range` can do the sum in int32s only while its operands are known to be whole.
// unchanged
// keeps: guard_type(int32)
function f(a, b) { return (a + b) | 0; }
f(2147483647, 1);

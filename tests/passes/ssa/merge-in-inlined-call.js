// The caller's frame is filled in at a merge inside the callee.
// removes: local
// keeps: = inline
function sign(n) { var result = 1; if (n & 1) result = -1; return result; }
function f(n) { return n + sign(n); }
for (var round = 0; round < 20; round++) f(round);

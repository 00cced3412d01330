// An owned operand dies on both edges out of the call.
// adds: release 
// keeps: catch
function f(risky) {
  try { risky([1]); } catch (error) { return 1; }
  return 0;
}
var calls = 0, risky = function () { if (++calls & 1) throw calls; }.bind(null);
for (var round = 0; round < 20; round++) f(risky);

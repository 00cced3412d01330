// What a handler reads comes through a phi, like anything else.
// removes: local
// keeps: catch
// adds: upsilon
function f(risky) {
  var stage = 1;
  try { risky(); stage = 2; risky(); } catch (error) { return stage; }
  return 0;
}
var calls = 0, risky = function () { if (++calls % 4 < 2) throw calls; }.bind(null);
for (var round = 0; round < 20; round++) f(risky);

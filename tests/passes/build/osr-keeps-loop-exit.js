// The loop has not ended yet, which is no reason to prune its exit.
// osr
// adds: osr_value
// adds: branch
// never: guard_true
function f(stop) { for (var i = 0; i < 1000; i++) stop(i); return i + 1; }
try { f(function (i) { return [0][i >> 6].toFixed; }); } catch (error) {}

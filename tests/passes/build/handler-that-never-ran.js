// A call that is covered has a catch edge, which bails out.
// adds: catch
// adds: bailout
function f(a) { try { return String(a); } catch (error) { return error.name; } }
f(1);

// The closure runs once before its variable is initialized.
function run(early) {
  function read() { value; return "read"; }
  if (early) return read();
  let value = 1;
  return read();
}
for (var i = 0; i < 2000; i++) run(false);
try { print(run(true)); } catch (error) { print(error.name); }

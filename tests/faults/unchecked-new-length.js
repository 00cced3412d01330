function make(length) { return new Array(length); }
for (var i = 0; i < 200; i++) make(3);
try {
  print(make(-1).length);
} catch (error) {
  print(error.name);
}

// Allocation, growth, and stores that displace the last reference.
function Wide(n) {
  this.a = n; this.b = [n]; this.c = n + 0.5; this.d = "d"; this.e = null; this.f = true; this.g = {};
}
function grow(object, n) {
  object.p = n; object.q = [n]; object.r = n; object.s = n; object.t = { n: n }; object.u = n;
  return object;
}
function counter(start) {
  var value = [start];
  return () => (value = [value[0] + 1])[0];
}
function long(n) {
  return [n, 1, 2, 3, 4, 5, 6, 7, 8, 9, {}, 1, 2, 3, 4, 5, 6, 7, 8, 9, [], 1, 2, 3, 4, 5, 6, 7, 8, 9, "x", 1, 2, 3, , n];
}
function fill(n) {
  var list = [];
  for (var i = 0; i < n; i++) list.push({ i: i });
  for (i = 0; i < n; i++) list[i] = list[n - 1 - i].i === undefined ? i : [i];
  for (i = 0; i < 9; i++) list[list.length] = i * 0.25;
  var holey = new Array(4);
  holey[n & 3] = list;
  return holey[n & 3];
}
function area(shape) { return shape.width * shape.height; }
var shapes = [{ width: 1, height: 2 }, { height: 3, width: 4 }, { depth: 0, height: 5, width: 6.5 }];
var latest = {}, sum = 0, tally = { rounds: 0 };
function round(n) {
  var wide = new Wide(n), next = counter(n);
  wide.b = wide.g;
  tally.rounds += 1;
  wide.g = 1;
  latest = grow({}, n);
  next();
  return next() + long(n)[35] + fill(n % 40).length + latest.t.n + wide.c + area(shapes[n % 3]);
}
for (var n = 0; n < 300; n++) sum += round(n);
print(sum, Object.keys(latest));

// Reading the rope drops its halves, and one of those is still in use.
function borrowed(box, rope) {
  var half = box.text;
  box.text = 0;
  return rope.charCodeAt(1) + half.charCodeAt(half.length - 1);
}
sum = 0;
for (n = 0; n < 200; n++) {
  var box = { text: "a string long enough to be half of a rope " + n };
  box.text.charCodeAt(0);
  sum += borrowed(box, box.text + "!");
}
print(sum);

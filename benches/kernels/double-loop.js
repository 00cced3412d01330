// Counts the steps that points take to leave the Mandelbrot set.
function escapes(size) {
  var steps = 0;
  for (var row = 0; row < size; row++)
    for (var column = 0; column < size; column++) {
      var cx = (2.5 * column) / size - 2, cy = (2.5 * row) / size - 1.25, x = 0, y = 0;
      for (var n = 0; n < 200 && x * x + y * y < 4; n++) {
        var next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
      }
      steps += n;
    }
  return steps;
}
print(escapes(Math.ceil(1500 * Math.sqrt(SHARE))));

// With no guess left to make, the product is built as generic. Its operand turns out to be a number.
// failed: type
// failed: revised
// removes: generic(Multiply)
// removes: catch
// adds: mul_f64
function f() {
  try {
    for (var total = 1, i = 0; i < 5; i++) total = total * 3;
    return total;
  } catch (error) {
    return -1;
  }
}
f();

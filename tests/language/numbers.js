show("making", () => [Number(), Number(" 0x1f "), Number("1e"), Number(null), typeof new Number(1), Boolean(""), !new Boolean(false)]);
show("tests", () => [Number.isInteger(1), Number.isInteger("1"), Number.isSafeInteger(2 ** 53), Number.isNaN("a"), isNaN("a"), isFinite("1")],
  () => [Number.MAX_VALUE, Number.MIN_VALUE, Number.EPSILON, Number.MIN_SAFE_INTEGER]);
show("radix", () => [255..toString(16), (-255.5).toString(2), 0.1.toString(2), (2 ** 60).toString(32), NaN.toString(2), 35..toString(36), 0.5.toString(4), (1 / 3).toString(3)],
  () => 1..toString(1), () => Number.prototype.toString.call("1"));
show("toFixed", () => [0.5.toFixed(0), 2.5.toFixed(), 1.005.toFixed(2), 9.995.toFixed(2), 99.96.toFixed(1), (-1e-7).toFixed(2), (-0).toFixed(1), 1e21.toFixed(2), 0.125.toFixed(2), 0.004.toFixed(1), 0.1.toFixed(30)],
  () => 1..toFixed(101));
show("toPrecision", () => [123.456.toPrecision(4), 123.456.toPrecision(2), 0.00001234.toPrecision(2), 1e-7.toPrecision(3), 0..toPrecision(3), 99.9.toPrecision(2), 25..toPrecision(1), 1.5.toPrecision(), 100..toPrecision(3)],
  () => 1..toPrecision(0), () => NaN.toPrecision(0));
show("toExponential", () => [123.456.toExponential(1), 123.456.toExponential(), 0..toExponential(2), (-0.00015).toExponential(0), 0..toExponential()]);
show("parseInt", () => [" 12px", "-0x1F", "08", "", "-0", "1e3", "123456789012345678"].map(s => parseInt(s)),
  () => [parseInt("z", 36), parseInt("12", 2), parseInt("0x1", 10), parseInt("1", 37), parseInt(1e21), parseInt("0x")]);
show("parseFloat", () => [" 1.5e2x", "1e", ".5.5", "-Infinityx", "+", "1.e1", "inf", "-0", ".e1", "1e+"].map(parseFloat));
show("clocks", () => [new Date(5).getTime(), +new Date(7.9), new Date(9e15).valueOf(), new Date(5) - new Date(2), new Date(new Date(3)).getTime()],
  () => [typeof Date.now(), new Date() - Date.now() < 1000, typeof (new Date() + 1)], () => new Date(951782400123).toISOString());

show("acosh near one", () => Math.acosh(1 + 2 ** -52).toPrecision(15), () => Math.acosh(1 + 1e-12).toPrecision(15), () => Math.acosh(-1e9));

const zeros = "0".repeat(700000), numerals = [`7${zeros}e-700000`, `-0.${zeros}25E+700001`, `0.${zeros}e9${zeros}`, `1${zeros}e-9${zeros}`];
show("digits that cancel a huge exponent", () => numerals.map(Number), () => numerals.map(parseFloat), () => numerals.map((0, eval)), () => JSON.parse(numerals[1]));

// Runs in an outside engine. It gives a program the `print`, `Math.random` and clock that phidelity
// has, runs it, and reports what it printed and threw between two markers.
//
// The program may change any built-in, so all that is needed afterwards is taken beforehand.
function (global, settings, write, encode, run) {
  var text = "", toText = String, state = settings.randomSeed, ticks = 0, RealDate = Date;
  function print() {
    var line = "";
    for (var i = 0; i < arguments.length; i++) line += (i > 0 ? " " : "") + toText(arguments[i]);
    text += line + "\n";
  }
  function install(name, value) {
    Object.defineProperty(global, name, { value: value, writable: true, enumerable: false, configurable: true });
  }
  function now() { return settings.epoch + ++ticks; }
  function FixedDate(time) {
    if (!(this instanceof FixedDate)) return toText(new RealDate(now()));
    return new RealDate(arguments.length > 0 ? time : now());
  }
  FixedDate.prototype = RealDate.prototype;
  FixedDate.prototype.constructor = FixedDate;
  FixedDate.now = now;
  install("print", print);
  install("console", { log: print });
  install("performance", { now: function () { return ++ticks; } });
  install("Date", FixedDate);
  Math.random = function () {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 4294967296;
  };

  var ending = "returned";
  try {
    run();
  } catch (thrown) {
    var name = typeof thrown === "object" && thrown !== null ? thrown.name : undefined;
    ending = "threw " + (typeof name === "string" ? name : "");
  }
  write("\n" + settings.begin + encode(ending + "\n" + text) + settings.end);
}

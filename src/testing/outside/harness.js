// Runs in an outside engine, in the program's realm. It gives the program the `print`, `Math.random` and
// clock that phidelity has, and reports what it printed and threw between two markers.
//
// The program may change any built-in, so all that is needed afterwards is taken beforehand. The names of
// the functions here start with `phidelity`, so that compiling them is not put down to the program.
function (global, settings, Proxy) {
  "use strict";
  const { defineProperty, getOwnPropertyDescriptor, getPrototypeOf, setPrototypeOf } = Object;
  const encode = escape, RealDate = Date, dateToString = Function.prototype.call.bind(Date.prototype.toString);
  let text = "", ending = "returned", state = settings.randomSeed, ticks = 0;

  const methods = {
    phidelityPrint() {
      let line = "";
      for (let i = 0; i < arguments.length; i++) line += `${i > 0 ? " " : ""}${arguments[i]}`;
      text += line + "\n";
    },
    phidelityRandom() {
      state ^= state << 13;
      state ^= state >>> 17;
      state ^= state << 5;
      return (state >>> 0) / 4294967296;
    },
    phidelityTicks() { return ++ticks; },
    phidelityNow() { return settings.epoch + ++ticks; },
  };
  const now = methods.phidelityNow;

  function phidelityDefine(owner, name, value) {
    defineProperty(owner, name, { value, writable: true, enumerable: false, configurable: true });
  }
  // Like a built-in, a bound method shows no source and is no constructor.
  function phidelityInstall(owner, name, method) {
    phidelityDefine(owner, name, defineProperty(method.bind(), "name", { value: name }));
  }
  // JavaScriptCore, compiling early, would otherwise spend much of its time on these.
  if (typeof noDFG === "function" && typeof noInline === "function") {
    noInline(methods.phidelityPrint);
    noDFG(methods.phidelityPrint);
    noDFG(phidelityDefine);
    noDFG(phidelityInstall);
  }

  phidelityDefine(global, "console", global.console || {});
  phidelityDefine(global, "performance", global.performance || {});
  phidelityInstall(global, "print", methods.phidelityPrint);
  defineProperty(global.print, "length", { value: 1 });
  phidelityInstall(global.console, "log", methods.phidelityPrint);
  phidelityInstall(global.performance, "now", methods.phidelityTicks);
  phidelityInstall(Math, "random", methods.phidelityRandom);
  phidelityInstall(RealDate, "now", now);

  let FixedDate;
  if (Proxy) {
    const construct = Reflect.construct;
    FixedDate = new Proxy(RealDate, setPrototypeOf({
      apply: function phidelityCall() { return dateToString(new RealDate(now())); },
      construct: function phidelityConstruct(target, values, newTarget) {
        return construct(target, values.length > 0 ? values : [now()], newTarget);
      },
    }, null));
  } else {
    const bindAll = Function.prototype.apply.bind(Function.prototype.bind);
    FixedDate = function Date() {
      if (!(this instanceof RealDate)) return dateToString(new RealDate(now()));
      const values = [null, arguments.length > 0 ? 0 : now()];
      for (let i = 0; i < arguments.length; i++) values[i + 1] = arguments[i];
      return setPrototypeOf(new (bindAll(RealDate, values))(), getPrototypeOf(this));
    };
    FixedDate.prototype = RealDate.prototype;
    phidelityDefine(FixedDate, "now", RealDate.now);
  }
  phidelityDefine(RealDate.prototype, "constructor", FixedDate);
  phidelityDefine(global, "Date", FixedDate);

  // As in phidelity, this runs no getter, and a function may have a name too.
  function phidelityReadString(thrown, name) {
    for (let owner = thrown; owner !== null; owner = getPrototypeOf(owner)) {
      const property = getOwnPropertyDescriptor(owner, name);
      if (property) return typeof property.value === "string" ? property.value : "";
    }
    return "";
  }
  return {
    caught: function phidelityCaught(thrown) {
      let name = "", message = "";
      try {
        if (typeof thrown === "function" || (typeof thrown === "object" && thrown !== null)) {
          name = phidelityReadString(thrown, "name");
          message = phidelityReadString(thrown, "message");
        } else {
          message = `${thrown}`;
        }
      } catch (symbolOrProxy) {}
      ending = `threw ${encode(name)} ${encode(message)}`;
    },
    transcript: function phidelityTranscript() {
      return `\n${settings.begin}${encode(text)} ${ending}${settings.end}`;
    },
  };
}

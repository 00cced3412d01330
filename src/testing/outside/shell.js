// Calls `main` with what each engine's shell has in its own way:
//
//   write(line)     writes to standard output
//   evaluate(text)  runs a text as a global script
//   afterJobs(then) calls `then` once no promise has work left
//   readLine()      gives a line of standard input, or nothing at its end
//   newRealm()      gives a fresh realm's `evaluate` and `runJobs`
//
// An engine that lacks the last two gets a process for each program.
function (main) {
  function phidelityAfter(runJobs) {
    return function phidelityAfterJobs(then) { runJobs(); then(); };
  }

  if (typeof loadString === "function" && typeof createGlobalObject === "function") {
    // JavaScriptCore.
    const runJobs = drainMicrotasks;
    main({
      write: print, evaluate: loadString, afterJobs: phidelityAfter(runJobs), readLine: readline,
      newRealm: function phidelityNewRealm() { return { evaluate: createGlobalObject().loadString, runJobs }; },
    });
  } else if (typeof evaluate === "function" && typeof newGlobal === "function") {
    // SpiderMonkey.
    const runJobs = drainJobQueue;
    if (typeof ignoreUnhandledRejections === "function") ignoreUnhandledRejections();
    main({
      write: print, evaluate, afterJobs: phidelityAfter(runJobs), readLine: readline,
      newRealm: function phidelityNewRealm() { return { evaluate: newGlobal().evaluate, runJobs }; },
    });
  } else if (typeof require === "function" && typeof process === "object") {
    // node.
    const { readSync, writeSync } = require("fs"), vm = require("vm"), options = { displayErrors: false };
    const chunk = Buffer.allocUnsafe(1 << 16);
    process.on("unhandledRejection", function phidelityIgnore() {});
    main({
      write: function phidelityWrite(line) { writeSync(1, line + "\n"); },
      evaluate: function phidelityEvaluate(text) { vm.runInThisContext(text, options); },
      afterJobs: setImmediate,
      // No line is sent until the one before has its answer.
      readLine: function phidelityReadLine() {
        let line = "", length;
        while (!line.endsWith("\n") && (length = readSync(0, chunk)) > 0) line += chunk.latin1Slice(0, length);
        return line;
      },
      newRealm: function phidelityNewRealm() {
        const global = (vm.constants && vm.constants.DONT_CONTEXTIFY) || Object.create(null);
        const context = vm.createContext(global, { microtaskMode: "afterEvaluate" });
        function phidelityEvaluate(text) { return vm.runInContext(text, context, options); }
        return { evaluate: phidelityEvaluate, runJobs: function phidelityRunJobs() { phidelityEvaluate(""); } };
      },
    });
  } else if (typeof __loadScript === "function") {
    // QuickJS. Not every engine can parse `import()`.
    const write = print;
    Promise.all(eval('[import("std"), import("os")]')).then(function ([{ evalScript }, { setTimeout }]) {
      main({ write, evaluate: evalScript, afterJobs: function (then) { setTimeout(then, 0); } });
    });
  } else {
    // An indirect `eval` comes close to a script.
    main({ write: print, evaluate: eval, afterJobs: function (then) { then(); } });
  }
}

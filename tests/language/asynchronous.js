// Each case runs alone, beside a chain that counts the turns of the job queue.
const cases = {
  async awaits(log) { log(await 1); log(await Promise.resolve(2)); log(await { then: resolve => resolve(3) }); },
  async returns(log) { log(await (async () => Promise.resolve(1))()); },
  async rejects(log) { try { await (async (x = null.x) => {})(); } catch (e) { log(e.name); } finally { log(await "finally"); } },
  async finally(log) { log(await Promise.resolve(1).finally(() => 2)); await Promise.reject(3).finally(() => {}).catch(log); },
  async combinators(log) {
    const items = () => [Promise.reject(1), Promise.resolve(2), 3];
    await Promise.all(items()).catch(log); log(await Promise.all([])); log(await Promise.allSettled(items()));
    log(await Promise.any(items())); await Promise.race(items()).catch(log);
    await Promise.any([Promise.reject(4)]).catch(e => log([e.name, e.errors]));
  },
  async itself(log) { const p = Promise.resolve().then(() => p); await p.catch(e => log(e.name)); },
  async subclass(log) { class Mine extends Promise {} const p = Mine.resolve(1).then(x => x); log([p instanceof Mine, await p]); },
  async queued(log) {
    const g = (async function* () { try { log(yield 1); yield Promise.resolve(2); } finally { await 0; log("cleanup"); } })();
    await Promise.all([g.next(), g.next("sent"), g.return(Promise.resolve(3)), g.next(), g.throw(4)].map(p => p.then(log, log)));
  },
  async loops(log) {
    async function* source() { try { yield* [1, Promise.resolve(2), 3]; } finally { log("closed"); } }
    for await (const x of source()) { log(x); if (x == 2) break; }
    try { for await (const [x] of source()); } catch (e) { log(e.name); }
  },
};
(async () => {
  for (const [name, run] of Object.entries(cases)) {
    let turn = 0, line = name + ":", isDone = false;
    (function tick() { if (!isDone) Promise.resolve().then(() => { turn++; tick(); }); })();
    await run(value => { line += ` ${turn}=${spell(value)}`; });
    isDone = true;
    print(line);
  }
})();
print("the script ends first");

// Runs each loaded benchmark for its own fixed number of rounds, so that every engine does the same work.
(function () {
  for (var suite of BenchmarkSuite.suites)
    for (var benchmark of suite.benchmarks) {
      BenchmarkSuite.ResetRNG();
      benchmark.Setup();
      for (var round = Math.ceil(benchmark.deterministicIterations * SHARE); round > 0; round--) benchmark.run();
      benchmark.TearDown();
      print(benchmark.name);
    }
})();

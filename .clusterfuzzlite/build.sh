#!/bin/bash
# Builds each fuzz target into $OUT, with z3 where the targets look for it once they are moved.
set -eu

make z3
RUSTFLAGS="${RUSTFLAGS:-} -Clink-arg=-Wl,-rpath,\$ORIGIN/lib" cargo fuzz build -O --debug-assertions

mkdir -p "$OUT/lib"
cp -P .z3/lib/libz3.so* "$OUT/lib"
for target in $(cargo fuzz list); do
    cp "fuzz/target/x86_64-unknown-linux-gnu/release/$target" "$OUT"
    # One proof may spend its whole budget, which takes longer than the default of 25 s.
    printf '[libfuzzer]\nmax_len = 2048\nlen_control = 0\ntimeout = 120\n' >"$OUT/$target.options"
done

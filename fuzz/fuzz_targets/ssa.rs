#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| phidelity::testing::targets::ssa(bytes));

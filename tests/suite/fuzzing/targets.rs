//! The bodies of the targets in `fuzz/`, under bolero.
//!
//! `seeded` has the same inputs on every run. `random` has new ones for a second, or for
//! `BOLERO_RANDOM_TEST_TIME_MS`, and runs only under `cargo test -- --ignored`.

macro_rules! targets {
    ($($name:ident: $seeds:literal,)*) => {$(
        mod $name {
            use phidelity::testing::{bytes_from_seed, targets};

            #[test]
            fn seeded() {
                bolero::check!().with_generator(0..$seeds).exhaustive().for_each(|&seed: &u64| {
                    targets::$name(&bytes_from_seed(seed, seed as usize * 50 % 1000));
                });
            }

            #[test]
            #[ignore = "its inputs differ from run to run"]
            fn random() {
                bolero::check!().for_each(targets::$name);
            }
        }
    )*};
}

targets! {
    ssa: 12,
    specialize_phis: 12,
    pipeline_cfg: 8,
    pipeline_js: 8,
    bytecode_text: 300,
    ir_text: 60,
    javascript_text: 300,
}

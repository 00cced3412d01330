//! What the benchmarks share: their arguments, and Octane's files.

use std::path::{Path, PathBuf};

pub const OCTANE: [&str; 8] =
    ["richards", "deltablue", "crypto", "raytrace", "earley-boyer", "splay", "navier-stokes", "box2d"];

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The flags and the filters. `None` under `cargo test --benches`, whose build is not worth timing.
pub fn arguments() -> Option<(Vec<String>, Vec<String>)> {
    let (flags, filters): (Vec<String>, _) =
        std::env::args().skip(1).partition(|argument| argument.starts_with("--"));
    flags.iter().any(|flag| flag == "--bench").then_some((flags, filters))
}

pub fn is_wanted(filters: &[String], name: &str) -> bool {
    filters.is_empty() || filters.iter().any(|filter| name.contains(filter))
}

/// The scripts that run one program, in order. They expect `SHARE`, the share of its work to do.
pub fn octane_files(name: &str) -> Option<Vec<PathBuf>> {
    let files =
        [".octane/base.js", &format!(".octane/{name}.js"), "benches/octane-driver.js"].map(in_repository);
    if !files[1].exists() {
        println!("\nOctane is left out: `make bench` fetches it, with npm.");
        return None;
    }
    Some(files.into())
}

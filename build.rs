//! Says how to get z3 if it is missing, and tells the linker where it will be at run time.

use std::env;
use std::path::Path;
use std::process::Command;

const ADVICE: &str = "\
phidelity needs z3 4.13.3 or later. In a checkout, run `make z3`. Anywhere else, run:
    python3 -m pip install --target ~/.z3 z3-solver==5.5.0.0
    export Z3_LIBRARY_PATH_OVERRIDE=~/.z3/z3/lib Z3_NO_PKG_CONFIG=1 Z3_SYS_Z3_VERSION=5.5.0";

fn main() {
    println!("cargo::rerun-if-env-changed=Z3_LIBRARY_PATH_OVERRIDE");
    if !env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "unix") {
        return;
    }
    // `make install` puts the library here, so that the binary outlives the checkout.
    let is_apple = env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor == "apple");
    let own_folder = if is_apple { "@loader_path" } else { "$ORIGIN" };
    println!("cargo::rustc-link-arg=-Wl,-rpath,{own_folder}/../lib/phidelity");
    let needs_none = ["CARGO_FEATURE_Z3_VENDORED", "CARGO_FEATURE_Z3_GH_RELEASE", "DOCS_RS"];
    if needs_none.iter().any(|name| env::var_os(name).is_some()) {
        return;
    }
    let is_there = match env::var("Z3_LIBRARY_PATH_OVERRIDE") {
        Ok(folder) => {
            println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
            ["libz3.so", "libz3.dylib", "libz3.a"].iter().any(|name| Path::new(&folder).join(name).exists())
        }
        Err(_) => {
            let found = Command::new("pkg-config").args(["--atleast-version=4.13.3", "z3"]).status();
            found.is_ok_and(|status| status.success())
        }
    };
    if !is_there {
        eprintln!("{ADVICE}");
        std::process::exit(1);
    }
}

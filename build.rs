//! Tells the linker where z3's shared library will be at run time.

fn main() {
    println!("cargo::rerun-if-env-changed=Z3_LIBRARY_PATH_OVERRIDE");
    if !std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "unix") {
        return;
    }
    // `make install` puts the library here, so that the binary outlives the checkout.
    println!("cargo::rustc-link-arg=-Wl,-rpath,$ORIGIN/../lib/phidelity");
    if let Ok(folder) = std::env::var("Z3_LIBRARY_PATH_OVERRIDE") {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
    }
}

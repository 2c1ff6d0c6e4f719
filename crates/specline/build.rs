//! Tells the binary where the example lab is.

use std::path::Path;

fn main() {
    // `example/` holds links, which `cargo package` follows. A checkout on Windows may have none.
    let here = std::env::var("CARGO_MANIFEST_DIR").expect("cargo sets it");
    let folder = if Path::new("example/gdmo").is_dir() { "example" } else { "../.." };
    println!("cargo::rustc-env=SPECLINE_EXAMPLE={here}/{folder}");
    println!("cargo::rerun-if-changed=build.rs");
}

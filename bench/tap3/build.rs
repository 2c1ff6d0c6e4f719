//! Generates rasn's types from the module that `TAP_MODULE` names.

use rasn_compiler::prelude::{Compiler, RasnBackend};

fn main() {
    println!("cargo::rerun-if-env-changed=TAP_MODULE");
    let module = std::env::var("TAP_MODULE").expect("TAP_MODULE names the module");
    let compiled = Compiler::<RasnBackend, _>::new().add_asn_by_path(module).compile_to_string();
    // A tag on a CHOICE is always explicit. rasn demands that it be marked so, and its compiler does not do that.
    let mark = |line: &str| match line.split_once("choice, tag(") {
        Some((before, after)) => format!("{before}choice, tag(explicit({}", after.replacen(')', "))", 1)),
        None => line.to_owned(),
    };
    let lines: Vec<_> = compiled.expect("the module compiles").generated.lines().map(mark).collect();
    let path = format!("{}/tap.rs", std::env::var("OUT_DIR").expect("cargo sets it"));
    std::fs::write(path, lines.join("\n")).expect("the folder is writable");
}

//! How long `cargo test` takes to compile and to run the tests of a small plan and of a large one.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use xshell::cmd;

use crate::{Bed, measure};

pub(crate) fn run(bed: &Bed, target: &Path) -> Result<()> {
    let (shell, workspace) = (&bed.shell, bed.workspace.display());
    println!("cargo test, after a change to the plan");
    let manifest = shell.read_file(bed.workspace.join("Cargo.toml"))?;
    let profiles = manifest.find("[profile.").map_or("", |start| &manifest[start..]);
    let package = "[package]\nname = \"specline-workspace\"\nedition = \"2024\"";
    shell.write_file(
        "Cargo.toml",
        format!("{package}\n[dependencies]\nspecline = {{ path = '{workspace}/crates/specline', default-features = false }}\n{profiles}"),
    )?;
    for file in ["Cargo.lock", "tests/generated.rs"] {
        shell.write_file(file, shell.read_file(bed.workspace.join(file))?)?;
    }
    let test = |arguments: &[&str]| {
        cmd!(shell, "cargo test --offline --test generated --target-dir {target}/bench {arguments...}")
    };
    // The first is only there to have the library built.
    for (index, cases) in [10, 1000, 100_000].into_iter().enumerate() {
        let plan = format!("USE {:?} COVER SAMPLE {cases} ConnectionChoice ConnectionChoice", bed.example("gdmo"));
        shell.write_file("plans/bench.plan", plan)?;
        let expanding = measure(bed.specline().arg("expand"), 1, &[0])?;
        let (compiling, running) = (measure(test(&["--no-run"]), 1, &[0])?, measure(test(&["generated::"]), 1, &[0])?);
        if index > 0 {
            println!("  {cases:>6} cases: expand {expanding}, compile {compiling}, run {running}");
        }
    }
    Ok(())
}

/// The README's commands on a fresh copy of the workspace with an empty target folder, and again after a one-line change.
pub(crate) fn cold(bed: &Bed) -> Result<()> {
    let (shell, workspace) = (&bed.shell, &bed.workspace);
    println!("a newcomer's wait, with the crates downloaded");
    cmd!(shell, "git clone --quiet {workspace} .").quiet().run()?;
    let timed = |title: &str, arguments: &str| {
        let start = Instant::now();
        let cost = measure(shell.cmd("cargo").args(arguments.split(' ')).env_remove("CARGO_TARGET_DIR"), 1, &[0])?;
        println!(
            "  {title:<28} cargo {arguments:<34} {:6.1} s, {:6.1} CPU s",
            start.elapsed().as_secs_f64(),
            cost.cpu_seconds
        );
        anyhow::Ok(())
    };
    let expand = "xtask expand plans/msi.plan";
    [expand, "test"].iter().try_for_each(|arguments| timed("at first", arguments))?;
    shell.write_file("plans/msi.plan", shell.read_file("plans/msi.plan")?.replace("line2)", "line3)"))?;
    [expand, "test --test generated"].iter().try_for_each(|arguments| timed("after a change to the plan", arguments))
}

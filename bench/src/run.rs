//! Running cases on the built-in simulator, with journal and reports, beside Robot Framework running empty tests.

use anyhow::Result;
use xshell::cmd;

use crate::{Bed, measure};

const EMPTY_TESTS: u32 = 10_000;

pub(crate) fn run(bed: &Bed) -> Result<()> {
    let shell = &bed.shell;
    println!("run, in cases to a CPU second");
    let mut peer = None;
    if bed.has("robot") {
        let tests: String = (0..EMPTY_TESTS).map(|number| format!("Test {number}\n    No Operation\n")).collect();
        shell.write_file("empty.robot", format!("*** Test Cases ***\n{tests}"))?;
        let cost = measure(cmd!(shell, "robot --xunit junit.xml empty.robot"), 3, &[0])?;
        let rate = peer.insert(f64::from(EMPTY_TESTS) / cost.cpu_seconds);
        println!("  {:<36} {rate:7.0} {cost}", format!("Robot Framework, {EMPTY_TESTS} tests"));
    }
    let definitions = bed.example("gdmo");
    for lines in ["SET connectionChoice", "SET connectionChoice  SET t4SelectedReference  SET degradeThreshold (5..6)"]
    {
        shell.write_file("bench.plan", format!("USE \"{}\" {lines}", definitions.display()))?;
        let cases: f64 = bed.specline().args(["count", "bench.plan"]).quiet().ignore_stderr().read()?.parse()?;
        let cost = measure(bed.specline().args(["run", "bench.plan"]), 3, &[0])?;
        shell.remove_path("runs")?;
        let (rate, triggers) = (cases / cost.cpu_seconds, lines.matches("SET").count());
        let beside = peer.map(|peer| format!(", {:.1} times Robot Framework's", rate / peer)).unwrap_or_default();
        println!("  {:<36} {rate:7.0} {cost}{beside}", format!("{cases} cases, triggers in each: {triggers}"));
    }
    Ok(())
}

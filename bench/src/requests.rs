//! What a case costs the rack: the requests that runs send over CMIP, counted in their journals.

use anyhow::Result;

use crate::Bed;
use crate::served::Served;

pub(crate) fn run(bed: &Bed) -> Result<()> {
    let shell = &bed.shell;
    println!("requests, for each case");
    let example = shell.read_file(bed.example("plans/msi.plan"))?;
    let definitions = bed.example("gdmo");
    let three = "SET connectionChoice (sN 1..2) (inst 1)  SET t4SelectedReference  SET degradeThreshold (5..6)";
    for (name, lines) in
        [("plans/msi.plan", &*example), ("one SET", "SET connectionChoice (sN 1..2)"), ("three SETs", three)]
    {
        let mut costs = vec![];
        for setting in ["", "RESTORE AFTER TEST"] {
            shell.write_file("bench.plan", format!("USE \"{}\" {setting}\n{lines}", definitions.display()))?;
            let served = Served::start(bed, "bench.plan")?;
            let target = format!("cmip://{}", served.address);
            bed.specline()
                .args(["run", "bench.plan", "--target", &target, "--out", "run"])
                .quiet()
                .ignore_stderr()
                .read()?;
            let journal = shell.read_file("run/journal.jsonl")?;
            let count = |kind: &str| journal.lines().filter(|line| line.starts_with(&format!("{{\"{kind}\""))).count();
            costs.push((count("case"), count("send") as f64 / count("case") as f64));
            shell.remove_path("run")?;
        }
        let [(cases, usual), (_, in_series)] = costs[..] else { continue };
        println!("  {name:<16} {cases:5} cases: {usual:.2}, and {in_series:.2} under RESTORE AFTER TEST");
    }
    Ok(())
}

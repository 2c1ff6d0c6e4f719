//! Covering suites on public models. An independent judge proves each complete, and times PICT beside it.

use anyhow::{Context, Result};

use crate::{Bed, measure};

/// Tells by its name whether a model belongs to a job.
type Filter<'f> = &'f dyn Fn(&str) -> bool;

pub(crate) fn run(bed: &Bed) -> Result<()> {
    println!("covering suites: size over the best published, and CPU seconds");
    choice(bed)?;
    let (Some(judge), Some(models)) = (bed.shared("judges/cover.py"), bed.shared("covering")) else { return Ok(()) };
    let is_large = |name: &str| name == "apache" || name == "gcc";
    let jobs: [(_, _, _, _, Filter<'_>); 6] = [
        ("25 real models, pairs", "real", "2", "default", &|_| true),
        ("23 real models, 3-wise", "real", "3", "default", &|name| !is_large(name)),
        ("apache, 3-wise", "real", "3", "high", &|name| name == "apache"),
        ("gcc, 3-wise", "real", "3", "high", &|name| name == "gcc"),
        ("classic, pairs", "classic", "2", "high", &|_| true),
        ("classic, 3-wise", "classic", "3", "high", &|name| published(&models, name, "3")),
    ];
    for (title, folder, strength, effort, is_wanted) in jobs {
        let mut files = bed.shell.read_dir(models.join(folder))?;
        files.retain(|file| {
            file.extension().is_some_and(|extension| extension == "model")
                && file.file_stem().and_then(|stem| stem.to_str()).is_some_and(is_wanted)
        });
        let table = bed
            .shell
            .cmd("python3")
            .arg(&judge)
            .arg(&bed.specline)
            .arg(strength)
            .args(&files)
            .args(["--", "--effort", effort])
            .quiet()
            .read()?;
        let summary: serde_json::Value =
            serde_json::from_str(table.lines().last().context("the judge printed nothing")?)?;
        let cases = table
            .lines()
            .nth(1)
            .and_then(|row| row.split('\t').nth(1))
            .filter(|_| files.len() == 1)
            .map(|cases| format!(", {cases} cases"))
            .unwrap_or_default();
        let pict = summary["pict_cpu_s"]
            .as_f64()
            .map(|seconds| format!("; PICT {seconds} s, at most 20 for a model"))
            .unwrap_or_default();
        println!(
            "  {:<44} {} in {} s{cases}{pict}",
            format!("{title}, {effort} effort"),
            summary["size_over_best"],
            summary["cpu_s"]
        );
    }
    Ok(())
}

/// Whether the table of peers has a size for this model and strength.
fn published(models: &std::path::Path, name: &str, strength: &str) -> bool {
    std::fs::read_to_string(models.join("peers.tsv"))
        .is_ok_and(|table| table.lines().any(|row| row.starts_with(&format!("{name}\t{strength}\t"))))
}

/// Two fields and a CHOICE of 20 alternatives with 6 fields, of 4 values each.
fn choice(bed: &Bed) -> Result<()> {
    let joined = |count: usize, item: &dyn Fn(usize) -> String| (0..count).map(item).collect::<Vec<_>>().join(", ");
    let fields = joined(6, &|index| format!("f{index} Four"));
    let alternatives = joined(20, &|index| format!("a{index} SEQUENCE {{ {fields} }}"));
    let types = format!("Four ::= INTEGER (1..4)  T ::= SEQUENCE {{ x Four, y Four, z CHOICE {{ {alternatives} }} }}");
    bed.shell.write_file("m.asn", format!("M DEFINITIONS AUTOMATIC TAGS ::= BEGIN {types} END"))?;
    bed.shell.write_file("m.plan", "USE \"m.asn\" COVER PAIRS VALUE T")?;
    let expand = || bed.specline().args(["expand", "m.plan", "--print", "jsonl"]);
    println!(
        "  {:<44} {} cases, {}",
        "a CHOICE of 20 records, pairs",
        expand().quiet().read()?.lines().count(),
        measure(expand(), 3, &[0])?
    );
    Ok(())
}

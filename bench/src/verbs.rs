//! Every verb, through `specline` and through `cargo xtask`: on a small input, a large one, and ten times that.

use anyhow::Result;
use xshell::Cmd;

use crate::served::Served;
use crate::{Bed, Cost, measure, workload};

const SCALES: [usize; 3] = [1, 100, 1000];

/// What grows, and a command. `@` marks a path, `#` is the address of a simulator of the plan after it, and
/// `<file` that file's text. Later ones use what earlier ones have written.
const VERBS: &[(&str, &str)] = &[
    ("5 classes", "check @wide"),
    ("5 classes", "show c4 --use @wide"),
    ("5 classes", "draft c4 --use @wide"),
    ("10 numbers", "decode Ids <ids.hex --use @wide"),
    ("100 cases", "count @cases.plan"),
    ("100 cases", "expand @cases.plan --out @generated"),
    ("100 cases", "expand @cases.plan --print jsonl"),
    ("100 cases", "coverage @cases.plan"),
    ("100 cases", "run @cases.plan --out @night"),
    ("100 cases", "report @night --out @again"),
    ("100 cases", "diff @night @night"),
    ("100 cases", "export @cases.plan --to ttcn3 --out @ttcn3"),
    ("100 cases", "export @cases.plan --to csv --out @csv"),
    ("10 cases", "run @few.plan --out @wire --target #few.plan"),
    ("10 cases", "audit @wire/wire.pcap --use @card"),
    ("10 cases", "expand @ruled.plan --out @generated"),
    ("10 cases", "rehearse @ruled.plan --generated @none"),
    ("10 cases", "run @ruled.plan --out @ruled"),
    ("1,000 states", "verify @plans/m.rules"),
    ("10 states", "expand @plans/states.plan --out @generated"),
    ("3 rules, squared", "mutate @plans/chain.plan"),
    ("10 scenarios", "import @scenarios.xml --out @imported"),
    ("10 objects", "discover #objects.plan --use @wide --out @rack.inventory"),
    ("nothing", "ping #cases.plan"),
    ("nothing", "init @lab --no-cargo"),
    ("nothing", "completions bash"),
];

pub(crate) fn run(bed: &Bed) -> Result<()> {
    // The journal of a run on a target is synced before every trigger, and the disk is not what is measured here.
    let scratch = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir())?;
    let mut rows = vec![(vec![], vec![]); VERBS.len()];
    for scale in SCALES {
        let folder = scratch.path().join(scale.to_string());
        let _inside = bed.shell.push_dir(bed.shell.create_dir(&folder)?);
        workload::write(bed, scale)?;
        // Some verbs need the example's files, and `init` also sets up a Cargo workspace.
        bed.shell.write_file("Cargo.toml", "[workspace]")?;
        for folder in ["gdmo", "plans"] {
            let files = bed.shell.read_dir(bed.example(folder))?;
            files.iter().try_for_each(|file| bed.shell.copy_file(file, folder))?;
        }
        for ((_, command), (own, through_cargo)) in VERBS.iter().zip(&mut rows) {
            let cargo = || {
                bed.shell
                    .cmd("cargo")
                    .args(["run", "--quiet", "--package", "xtask", "--manifest-path"])
                    .arg(bed.workspace.join("Cargo.toml"))
                    .arg("--")
            };
            through_cargo.push(once(bed, cargo(), command)?);
            let runs = (0..if scale == 1 { 5 } else { 3 })
                .map(|_| once(bed, bed.specline(), command))
                .collect::<Result<Vec<_>>>()?;
            own.extend(runs.into_iter().min_by(|a: &Cost, b: &Cost| a.cpu_seconds.total_cmp(&b.cpu_seconds)));
        }
        bed.shell.remove_path(folder)?;
    }
    println!(
        "| Verb | Small is | Small | 100 times | 1,000 times | Growth | Through `cargo xtask` |\n|---|---|--:|--:|--:|--:|--:|"
    );
    for ((size, command), (own, through_cargo)) in VERBS.iter().zip(rows) {
        let costs: String =
            own.iter().map(|cost| format!(" {} ms, {:.0} MB |", milliseconds(cost), cost.peak_megabytes)).collect();
        let (growth, through_cargo) =
            (own[2].cpu_seconds / own[1].cpu_seconds, through_cargo.iter().map(milliseconds).collect::<Vec<_>>());
        println!("| `{}` | {size} |{costs} {growth:.1} | {} ms |", title(command), through_cargo.join(", "));
    }
    Ok(())
}

fn milliseconds(cost: &Cost) -> String {
    format!("{:.0}", cost.cpu_seconds * 1000.0)
}

/// The verb, with what tells it from others of its name.
fn title(command: &str) -> String {
    let words = command.split(' ').enumerate().filter_map(|(index, word)| match word {
        "@ruled.plan" => Some("with rules"),
        "@plans/states.plan" => Some("COVER STATES"),
        "--print" | "--to" | "--target" | "jsonl" | "ttcn3" | "csv" => Some(word),
        _ => (index == 0).then_some(word),
    });
    words.collect::<Vec<_>>().join(" ")
}

/// Runs a command with nothing of its output there yet. The time of a simulator that it talks to is added.
fn once(bed: &Bed, mut program: Cmd<'_>, command: &str) -> Result<Cost> {
    let (shell, mut served, mut is_output) = (&bed.shell, None, command.starts_with("init"));
    for word in command.split(' ') {
        program = match word.split_at(1) {
            ("@", path) if is_output => shell.remove_path(path).map(|()| program.arg(path))?,
            ("@", path) => program.arg(path),
            ("#", plan) => program.arg(format!("cmip://{}", served.insert(Served::start(bed, plan)?).address)),
            ("<", file) => program.arg(shell.read_file(file)?),
            _ => program.arg(word),
        };
        is_output = word == "--out" || word == "init";
    }
    let cost = measure(program, 1, &[0, i32::from(command.starts_with("mutate"))])?;
    let other = served.filter(|_| command.starts_with("run")).map(Served::stop).transpose()?;
    Ok(Cost { cpu_seconds: cost.cpu_seconds + other.map_or(0.0, |cost| cost.cpu_seconds), ..cost })
}

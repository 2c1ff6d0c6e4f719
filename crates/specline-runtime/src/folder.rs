//! The folder of a run: creating and finding one, the header of its journal, and its reports.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use jiff::{Timestamp, Zoned};
use specline_command::{Failure, Home, output, restart};
use specline_load::LoadedInput;
use specline_report::{Summary, html, junit};
use specline_run::journal::JournalReader;
use specline_run::record::{Header, PlanRecord};
use specline_source::paths::{real, relative, spelled, tidy};
use xxhash_rust::xxh3::xxh3_64;

use crate::target::{Destination, TargetChoice};

/// Where runs are kept unless the user says otherwise.
pub const RUNS: &str = "runs";
/// The name of the journal in a run's folder.
pub const JOURNAL: &str = "journal.jsonl";
/// The name of a run's first capture. Each `--resume` adds another.
pub const CAPTURE: &str = "wire.pcap";
/// The name of the HTML report.
pub const PAGE: &str = "report.html";
const JUNIT: &str = "junit.xml";
/// A file in [`RUNS`] that lists the runs on equipment whose folders are elsewhere, one to a line. Its name begins with
/// a dot so that `report runs/*` does not match it.
const ELSEWHERE: &str = ".elsewhere";

/// Creates a new folder in `runs`, named after `name` and the time.
pub fn fresh(runs: &Path, name: &str) -> Result<PathBuf, Failure> {
    restart::forbid();
    std::fs::create_dir_all(runs).map_err(|error| Failure::cannot_write(runs, &error))?;
    let stem = format!("{name}-{}", Zoned::now().strftime("%Y%m%d-%H%M%S"));
    let mut folder = runs.join(&stem);
    let mut number = 1_u64;
    loop {
        match std::fs::create_dir(&folder) {
            Ok(()) => return Ok(folder),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            Err(error) => return Err(Failure::cannot_write(&folder, &error)),
        }
        folder = runs.join(format!("{stem}-{number}"));
    }
}

/// The local time, as a journal gives it.
pub fn now() -> String {
    Zoned::now().strftime("%Y-%m-%dT%H:%M:%S%:z").to_string()
}

/// Begins a journal's header. The caller adds the tests and the selection. `input` is what the user named.
pub fn header(
    input: String,
    plans: Vec<PlanRecord>,
    choice: &TargetChoice,
    destination: &Destination,
    home: &Home,
) -> Header {
    let named = [
        ("--target", choice.target.iter().cloned().collect::<Vec<_>>()),
        ("--lab", choice.lab.as_deref().map(spelled).into_iter().collect()),
        ("--allow", choice.allow.iter().map(ToString::to_string).collect()),
        ("--fault", choice.faults.clone()),
    ];
    let options =
        named.into_iter().flat_map(|(name, values)| values.into_iter().flat_map(|value| [name.into(), value]));
    Header {
        release: env!("CARGO_PKG_VERSION").into(),
        command: home.command().into(),
        time: now(),
        id: if destination.is_simulator() {
            String::new()
        } else {
            format!("{}/{}", Timestamp::now(), std::process::id())
        },
        input,
        digest: match &plans[..] {
            [only] => only.digest.clone(),
            all => format!("{:016x}", xxh3_64(all.iter().map(|plan| &plan.digest).join(" ").as_bytes())),
        },
        plans,
        target: destination.to_string(),
        options: options.collect(),
        ..Header::default()
    }
}

/// A plan as a journal's header lists it. `root` is the lab's folder.
pub fn plan_entry(input: &LoadedInput, root: &Path) -> PlanRecord {
    let name = PlanRecord::name_for(&relative(&input.path, root));
    PlanRecord { name, input: spelled(&input.path), digest: format!("{:016x}", input.digest) }
}

/// Records a run whose folder is outside `runs`, so that `--resume` and `--failed` find it.
pub fn register(runs: &Path, folder: &Path) -> io::Result<()> {
    if real(folder).parent() == Some(&real(runs)) {
        return Ok(());
    }
    std::fs::create_dir_all(runs)?;
    if runs.join(ELSEWHERE).is_symlink() {
        return Err(io::Error::other(format!("{ELSEWHERE} is a symbolic link")));
    }
    let mut list = File::options().create(true).append(true).open(runs.join(ELSEWHERE))?;
    list.write_all(format!("{}\n", relative(folder, runs)).as_bytes())
}

/// Lists the header and folder of each run that is in `runs` or [registered](register) there, the newest first.
pub fn known(runs: &Path) -> impl Iterator<Item = (Header, PathBuf)> + use<> {
    let inside = std::fs::read_dir(runs).into_iter().flatten().flatten().map(|entry| entry.path());
    let list = std::fs::read_to_string(runs.join(ELSEWHERE)).unwrap_or_default();
    let dated = inside.chain(list.lines().unique().map(|line| tidy(&runs.join(line)))).filter_map(|folder| {
        let (header, _) = JournalReader::open(&folder.join(JOURNAL)).ok()?;
        let written = std::fs::metadata(folder.join(JOURNAL)).and_then(|file| file.modified()).ok();
        Some(((header.time.parse::<Timestamp>().ok(), written, folder), header))
    });
    dated.sorted_by(|(a, _), (b, _)| b.cmp(a)).map(|((.., folder), header)| (header, folder))
}

/// Whether two runs were given the same paths, or have the same plans.
pub fn is_same_run(one: &Header, other: &Header) -> bool {
    one.input == other.input || paths(one).eq(paths(other))
}

/// Whether two runs have a plan in common.
pub fn share_a_plan(one: &Header, other: &Header) -> bool {
    let own = paths(one).collect_vec();
    paths(other).any(|path| own.contains(&path))
}

fn paths(header: &Header) -> impl Iterator<Item = PathBuf> {
    header.plans.iter().map(|plan| real(plan.input.as_ref()))
}

/// Finds the folder of the newest run that `is_like` `run`. The folder `except` is passed over.
pub fn latest(
    runs: &Path,
    run: &Header,
    is_like: fn(&Header, &Header) -> bool,
    except: Option<&Path>,
) -> Result<PathBuf, Failure> {
    let is_other = |folder: &Path| except.is_none_or(|except| real(except) != real(folder));
    let found = known(runs).find(|(header, folder)| is_like(header, run) && is_other(folder));
    found.map(|(_, folder)| folder).ok_or_else(|| {
        Failure::BadInput(format!("{} holds no run of {}; name the run's folder", runs.display(), run.input))
    })
}

/// The journal of a run that the user named by its folder or by the journal itself.
pub fn journal(run: &Path) -> PathBuf {
    if run.is_dir() { run.join(JOURNAL) } else { run.to_owned() }
}

/// The first name for a capture that is not yet taken in a run's folder.
pub(crate) fn next_capture(folder: &Path) -> Option<PathBuf> {
    captures(folder).find(|path| path.symlink_metadata().is_err())
}

/// The names for a run's captures, in order: wire.pcap, wire-2.pcap, and so on.
pub fn captures(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let names = std::iter::once(CAPTURE.to_owned()).chain((2..=u32::MAX).map(|number| format!("wire-{number}.pcap")));
    names.map(|name| folder.join(name))
}

/// The failure for a journal that cannot be read. The error must already name the journal.
pub fn unreadable(error: io::Error) -> Failure {
    Failure::BadInput(error.to_string())
}

/// Refuses a folder whose junit.xml or report.html is a symbolic link or is not Specline's, unless `force` is given.
pub fn check_reports(folder: &Path, force: bool) -> Result<(), Failure> {
    output::check(&folder.join(JUNIT), force, |opening| opening.contains("<testsuites name=\"specline\""))?;
    // Specline's page is recognised by the names of the colours in its style sheet.
    output::check(&folder.join(PAGE), force, |opening| {
        opening.starts_with("<!doctype html>")
            && ["--pass:", "--fail:", "--doubt:"].iter().all(|name| opening.contains(name))
    })
}

/// Writes junit.xml and report.html. Each replaces an earlier one only when it is complete.
pub fn write_reports(summary: &Summary, folder: &Path, force: bool) -> Result<(), Failure> {
    check_reports(folder, force)?;
    let write = |name: &str, report: &dyn Fn(&mut BufWriter<&File>) -> io::Result<()>| {
        let path = folder.join(name);
        output::write(&path, report).map_err(|error| Failure::cannot_write(&path, &error))
    };
    write(JUNIT, &|out| junit::write(summary, out))?;
    write(PAGE, &|out| html::write(summary, out))
}

//! The folder of a run: finding one, the start of its journal, and its reports.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use jiff::{Timestamp, Zoned};
use specline_command::{Failure, Home, output};
use specline_load::Input;
use specline_report::{Summary, html, junit};
use specline_run::journal::Reader;
use specline_run::record::{Header, Plan};
use specline_source::paths::{real, relative, spelled, tidy};
use xxhash_rust::xxh3::xxh3_64;

use crate::target::{Choice, Rig};

/// Where runs are kept unless the user says otherwise.
pub const RUNS: &str = "runs";
pub const JOURNAL: &str = "journal.jsonl";
pub const CAPTURE: &str = "wire.pcap";
pub const PAGE: &str = "report.html";
const JUNIT: &str = "junit.xml";
/// In [`RUNS`]: the folders of runs on equipment that are not, one to a line. It is hidden from `report runs/*`.
const ELSEWHERE: &str = ".elsewhere";

/// Makes a folder in `runs` that no other run has, with this name and the time.
pub fn fresh(runs: &Path, name: &str) -> Result<PathBuf, Failure> {
    std::fs::create_dir_all(runs).map_err(|error| Failure::cannot_write(runs, &error))?;
    let stem = format!("{name}-{}", Zoned::now().strftime("%Y%m%d-%H%M%S"));
    let (mut folder, mut number) = (runs.join(&stem), 1_u64);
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

/// The header of a journal that does not say which cases are to come. `input` is what the user named.
pub fn header(input: String, plans: Vec<Plan>, choice: &Choice, rig: &Rig, home: &Home) -> Header {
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
        id: if rig.is_simulator() { String::new() } else { format!("{}/{}", Timestamp::now(), std::process::id()) },
        input,
        digest: match &plans[..] {
            [only] => only.digest.clone(),
            all => format!("{:016x}", xxh3_64(all.iter().map(|plan| &plan.digest).join(" ").as_bytes())),
        },
        plans,
        target: rig.to_string(),
        options: options.collect(),
        ..Header::default()
    }
}

/// A plan as a journal's header lists it. `root` is the lab's folder.
pub fn plan_entry(input: &Input, root: &Path) -> Plan {
    let name = Plan::name_for(&relative(&input.path, root));
    Plan { name, input: spelled(&input.path), digest: format!("{:016x}", input.digest) }
}

/// Notes a run whose folder is not in `runs`, so that `--resume` and `--failed` find it.
pub fn enlist(runs: &Path, folder: &Path) -> io::Result<()> {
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

/// The runs that are in `runs` or noted there, the newest first.
pub fn known(runs: &Path) -> impl Iterator<Item = (Header, PathBuf)> + use<> {
    let inside = std::fs::read_dir(runs).into_iter().flatten().flatten().map(|entry| entry.path());
    let list = std::fs::read_to_string(runs.join(ELSEWHERE)).unwrap_or_default();
    let dated = inside.chain(list.lines().unique().map(|line| tidy(&runs.join(line)))).filter_map(|folder| {
        let (header, _) = Reader::open(&folder.join(JOURNAL)).ok()?;
        let written = std::fs::metadata(folder.join(JOURNAL)).and_then(|file| file.modified()).ok();
        Some(((header.time.parse::<Timestamp>().ok(), written, folder), header))
    });
    dated.sorted_by(|(a, _), (b, _)| b.cmp(a)).map(|((.., folder), header)| (header, folder))
}

/// Whether two runs were given the same, or came to the same plans.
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

/// The folder of the newest run that `is_like` this one, other than `except`.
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

/// The journal that a path means: itself, or the one in that folder.
pub fn journal(run: &Path) -> PathBuf {
    if run.is_dir() { run.join(JOURNAL) } else { run.to_owned() }
}

/// A capture's file for a run that may have some already.
pub(crate) fn next_capture(folder: &Path) -> Option<PathBuf> {
    captures(folder).find(|path| path.symlink_metadata().is_err())
}

/// The files that a run's captures take, in order.
pub fn captures(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let names = std::iter::once(CAPTURE.to_owned()).chain((2..=u32::MAX).map(|number| format!("wire-{number}.pcap")));
    names.map(|name| folder.join(name))
}

/// The failure for an error that names the journal which it is about.
pub fn unreadable(error: io::Error) -> Failure {
    Failure::BadInput(error.to_string())
}

/// Refuses a folder whose junit.xml or report.html is a symbolic link or is not Specline's, unless `force` is given.
pub fn check_reports(folder: &Path, force: bool) -> Result<(), Failure> {
    output::check(&folder.join(JUNIT), force, |opening| opening.contains("<testsuites name=\"specline\""))?;
    // The page is known by the colours that its style sheet names.
    output::check(&folder.join(PAGE), force, |opening| {
        opening.starts_with("<!doctype html>")
            && ["--pass:", "--fail:", "--doubt:"].iter().all(|name| opening.contains(name))
    })
}

/// Writes junit.xml and report.html. Each takes the place of an earlier one only when it is whole.
pub fn write_reports(summary: &Summary, folder: &Path, force: bool) -> Result<(), Failure> {
    check_reports(folder, force)?;
    let write = |name: &str, report: &dyn Fn(&mut BufWriter<&File>) -> io::Result<()>| {
        let path = folder.join(name);
        output::write(&path, report).map_err(|error| Failure::cannot_write(&path, &error))
    };
    write(JUNIT, &|out| junit::write(summary, out))?;
    write(PAGE, &|out| html::write(summary, out))
}

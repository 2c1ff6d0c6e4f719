//! `run`: submits the cases of plans and scripts, and writes a journal and reports.

use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;
use specline_command::{Console, Failure, Home, counted, output, restart};
use specline_plan::Plan;
use specline_report::Summary;
use specline_run::journal::{Durability, Writer};
use specline_run::record::Header;
use specline_run::{Halt, Journal, Record, Tally, Verdict};
use specline_runtime::owed::Owed;
use specline_runtime::target::Rig;
use specline_runtime::{Station, folder, leftovers, shows_nothing};
use specline_source::paths::{real, spelled};

use super::options::TargetOptions;
use super::report::conclude;
use crate::run::confirm::Inquiry;
use crate::run::deadline::Deadline;
use crate::run::forecast::announce;
use crate::run::part::Part;
use crate::run::progress::Progress;
use crate::run::resume;
use crate::run::selection::{Selection, SelectionOptions};

/// An unoptimised build takes some seconds to run this many cases.
const MANY_CASES: u64 = 5000;

/// Submits the cases of plans and scripts as one run, and writes a journal and reports
#[derive(Args)]
#[command(after_help = "Example: specline run plans --target rack --until 07:00")]
pub(crate) struct Run {
    /// Plans, folders of plans, and trigger scripts (.trig) [default: plans]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetOptions,
    /// The folder for the journal and the reports [default: a new one in runs]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Put back what the run in --out (or else the latest) left changed, and go on with it
    #[arg(long)]
    resume: bool,
    /// Begin no case after this time, such as 07:00
    #[arg(long, value_name = "TIME")]
    until: Option<Deadline>,
    /// Afterwards, send up to so many further triggers to confirm the causes of failures
    #[arg(long, value_name = "TRIGGERS")]
    confirm: Option<usize>,
    /// The file of known faults [default: waivers.toml beside each plan]
    #[arg(long, value_name = "FILE")]
    waivers: Option<PathBuf>,
    /// Say what would be sent and how long it would take, and send nothing
    #[arg(long, conflicts_with = "resume")]
    dry_run: bool,
    /// Replace a report or capture in --out that is a symbolic link, or is not this run's
    #[arg(long, requires = "out")]
    force: bool,
    #[command(flatten)]
    selection: SelectionOptions,
}

impl Run {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        let choice = self.target.choice();
        let parts = Part::load_all(&home.plans(&self.inputs)?, &choice, self.waivers.as_deref(), home)?;
        let Part { input: first, rig, .. } = &parts[0];
        let given = if self.inputs.is_empty() { vec![home.join("plans")] } else { self.inputs.clone() };
        let plans = parts.iter().map(|part| part.plan.clone()).collect();
        let header = folder::header(given.iter().map(|path| spelled(path)).join(" "), plans, &choice, rig, home);
        let named = match &self.out {
            None if self.resume => Some(folder::latest(&home.join(folder::RUNS), &header, folder::is_same_run, None)?),
            out => out.clone(),
        };
        named.iter().try_for_each(|folder| folder::check_reports(folder, self.force))?;
        Part::with_cases(&parts, |cases| {
            let selections =
                self.selection.select(parts.iter().zip(cases.iter().copied()), &header, home, named.as_deref())?;
            let extent = self.selection.extent(&selections)?;
            selections.iter().try_for_each(|selection| selection.part.rig.check_cases(selection.iter()?))?;
            let header = Header {
                target: rig.place(extent.involves_element),
                shard: self.selection.shard.map(|shard| shard.to_string()),
                selection: extent.digest.clone(),
                tests: extent.tests.clone(),
                waivers: parts.iter().flat_map(|part| &part.waivers).unique().cloned().collect(),
                ..header
            };
            // Nothing has been written or sent so far.
            restart::decide(extent.cases > MANY_CASES);
            announce(&header, &extent, rig, home);
            if self.dry_run {
                return warn_of_leftovers(rig);
            } else if let Some(target) = rig.equipment().filter(|_| !self.resume) {
                leftovers::check_before_run(target, &first.model)?;
            }
            let folder = named.map_or_else(|| folder::fresh(&home.join(folder::RUNS), &run_name(&given)), Ok)?;
            let path = folder.join(folder::JOURNAL);
            let durability = if rig.is_simulator() { Durability::Buffered } else { Durability::Synced };
            let (begun, fresh) = match self.resume {
                true => (resume::begun(&path, &header, rig)?, None),
                false => (header.clone(), Some(self.begin(&path, &header, durability, &selections)?)),
            };
            if self.out.is_some() && fresh.is_some() && !rig.is_simulator() {
                enlist(&folder, home);
            }
            let mut station = Station::new(first, rig.clone(), Some((&begun, &folder)))?.heeding_interrupts();
            let (mut journal, done) = match fresh {
                Some(journal) => (journal, Tally::default()),
                None => resume::resume(&path, &header, durability, &parts, &mut station)?,
            };

            let progress = Progress::new(extent.cases, done.clone(), header.target.clone());
            let mut ending = self.submit(&selections, done.total(), &mut station, &mut journal, progress);
            if let (Ok(None), Some(budget)) = (&ending, self.confirm) {
                ending = self.confirm(&selections, budget, &mut station, &mut journal, &path).map(|()| None);
            }
            let closed = station.close();
            self.finish(&folder, journal, ending.and_then(|pause| closed.map(|()| pause)), station.doubts())
        })
    }

    /// Begins the journal, in a folder that holds nothing which could be taken for this run's.
    fn begin(
        &self,
        path: &Path,
        header: &Header,
        durability: Durability,
        selections: &[Selection<'_>],
    ) -> Result<Writer, Failure> {
        let folder = path.parent().unwrap_or(path);
        if path.symlink_metadata().is_ok() {
            return Err(Failure::BadInput(format!(
                "{} is there, and a journal is never overwritten; go on with --resume, or choose another --out",
                path.display()
            )));
        }
        for capture in folder::captures(folder).take_while(|capture| capture.symlink_metadata().is_ok()).collect_vec() {
            output::check(&capture, self.force, |_| false)?;
            std::fs::remove_file(&capture).map_err(|error| Failure::cannot_write(&capture, &error))?;
        }
        let begin = || {
            std::fs::create_dir_all(folder)?;
            let mut journal = Writer::create(path, header.clone(), durability)?;
            let mut omissions = selections.iter().filter_map(|selection| selection.cases.omission.clone());
            omissions.try_for_each(|omission| journal.record(Record::Note(omission))).map(|()| journal)
        };
        begin().map_err(|error| Failure::cannot_write(path, &error))
    }

    fn is_time_up(&self) -> bool {
        self.until.is_some_and(Deadline::has_come)
    }

    /// Runs the cases after the first `done`. Gives why it stopped, if it did so in good order before the last.
    fn submit<'s>(
        &self,
        selections: &[Selection<'s>],
        mut done: u64,
        station: &mut Station<'s>,
        journal: &mut Writer,
        mut progress: Progress,
    ) -> Result<Option<&'static str>, Failure> {
        for selection in selections {
            let pause = at_part(selection.part, station, journal, |station, journal| {
                for case in selection.iter()? {
                    if done > 0 {
                        done -= 1;
                        continue;
                    } else if self.is_time_up() {
                        return Ok(Some("the time given with --until has come"));
                    } else if station.is_interrupted() {
                        return Err(station.failure(&Halt::Stopped));
                    }
                    let conclusion = station.run(&case?, journal)?;
                    progress.show(&conclusion);
                    conclusion.halt.map_or(Ok(()), |halt| Err(station.failure(&halt)))?;
                }
                Ok(None)
            })?;
            if pause.is_some() {
                return Ok(pause);
            }
        }
        Ok(None)
    }

    /// Tests the suspected causes, plan by plan, with up to `budget` triggers in all.
    fn confirm<'s>(
        &self,
        selections: &[Selection<'s>],
        mut budget: usize,
        station: &mut Station<'s>,
        journal: &mut Writer,
        path: &Path,
    ) -> Result<(), Failure> {
        for selection in selections {
            let input = &selection.part.input;
            let plan_name = &selection.part.plan.name;
            budget = at_part(selection.part, station, journal, |station, journal| {
                let mut inquire = |plan: Option<&Plan<'_>>| {
                    let (model, is_time_up) = (&*input.model, &|| self.is_time_up());
                    Inquiry { model, plan, plan_name, selection, station, journal, path, budget, is_time_up }.run()
                };
                if input.is_plan() { input.with_plan(|plan| inquire(Some(plan))) } else { inquire(None) }
            })?;
        }
        Ok(())
    }

    /// Ends the journal, writes the reports, and says what it all comes to.
    fn finish(
        &self,
        folder: &Path,
        mut journal: Writer,
        ending: Result<Option<&str>, Failure>,
        doubts: Option<String>,
    ) -> Result<(), Failure> {
        let path = folder.join(folder::JOURNAL);
        let stopped = ending.as_ref().map_or_else(|failure| Some(failure.to_string()), |pause| pause.map(Into::into));
        let recorded = journal.record(Record::End { time: folder::now(), stopped: stopped.clone() });
        let recorded = recorded.and_then(|()| journal.flush()).and_then(|()| journal.commit());
        let summary = Summary::of(std::slice::from_ref(&path)).map_err(|error| Failure::Rig(error.to_string()));
        let reported = summary.and_then(|summary| conclude(&summary, folder, self.force).map(|()| summary));
        if let Some(stopped) = stopped {
            let why = if ending.is_ok() { format!("{stopped}; ") } else { String::new() };
            Console::say(format_args!(
                "note: {why}to go on, repeat the command with --resume --out {}",
                folder.display()
            ));
        }
        doubts.iter().for_each(|doubts| Console::say(format_args!("warning: {doubts}")));
        ending?;
        recorded.map_err(|error| Failure::cannot_write(&path, &error))?;
        judge(&reported?, doubts.is_some())
    }
}

/// Turns the station to a part for some `work`. However that ends, a series of cases is put back.
fn at_part<'s, T>(
    part: &'s Part,
    station: &mut Station<'s>,
    journal: &mut Writer,
    work: impl FnOnce(&mut Station<'s>, &mut Writer) -> Result<T, Failure>,
) -> Result<T, Failure> {
    station.turn_to(&part.input, &part.rig, &part.tag, part.waivers.clone())?;
    let outcome = work(station, journal);
    // That the element is left changed matters more than why the work stopped.
    station.leave(journal).and(outcome)
}

/// What the folder of a run is named after.
fn run_name(given: &[PathBuf]) -> String {
    match given {
        [only] if only.is_dir() => real(only).file_name().unwrap_or_default().to_string_lossy().into(),
        [only] => only.file_stem().unwrap_or_default().to_string_lossy().into(),
        _ => "plans".into(),
    }
}

/// A dry run sends nothing, so it cannot tell whether they are still true.
fn warn_of_leftovers(rig: &Rig) -> Result<(), Failure> {
    let Some(target) = rig.equipment() else { return Ok(()) };
    let mut owed = Owed::open(&target.route)?;
    owed.read()?;
    if !owed.is_empty() {
        let account = leftovers::account(target, &owed, leftovers::tasks(&owed));
        Console::say(format_args!("warning: unless that run is still going, {account}\n{}", leftovers::advice(target)));
    }
    Ok(())
}

/// The run is sound without this, as from a checkout that may not be written to.
fn enlist(folder: &Path, home: &Home) {
    let runs = home.join(folder::RUNS);
    if let Err(error) = folder::enlist(&runs, folder) {
        let failure = Failure::cannot_write(&runs, &error);
        Console::say(format_args!("warning: later runs will not know of this one: {failure}"));
    }
}

/// The exit status of a run that has come to its end, or to its `--until`.
fn judge(summary: &Summary, has_doubts: bool) -> Result<(), Failure> {
    let tally = &summary.tally;
    let wrong = tally.iter().filter(|(own, _)| !own.is_acceptable() && *own != Verdict::NotRun).map(|(_, n)| n).sum();
    let message = format!("{} did not pass", counted(wrong, "case"));
    match wrong {
        1.. if tally.of(Verdict::RigError) > 0 && tally.of(Verdict::Fail) == 0 => Err(Failure::Rig(message)),
        1.. => Err(Failure::Failed(message)),
        0_u64 if has_doubts => Err(Failure::Failed("the element may be left changed".into())),
        _ if tally.of(Verdict::NotRun) > 0 => {
            Err(Failure::Rig(format!("{} not run", counted(tally.of(Verdict::NotRun), "case"))))
        }
        _ if tally.of(Verdict::Pass) + tally.of(Verdict::Waived) == 0 => Err(Failure::Failed("no case passed".into())),
        _ if summary.idle_tests().next().is_some() => Err(shows_nothing(summary.idle_tests())),
        _ => Ok(()),
    }
}

//! `run`: submits the cases of plans and scripts, and writes a journal and reports.

use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;
use specline_command::{Console, Failure, Home, counted, output, restart};
use specline_expand::EncodingOption;
use specline_plan::Plan;
use specline_report::Summary;
use specline_run::journal::{Durability, Writer};
use specline_run::record::Header;
use specline_run::{Halt, Journal, Record, Tally, Verdict};
use specline_runtime::debt_file::DebtFile;
use specline_runtime::target::Destination;
use specline_runtime::{Supervisor, folder, leftovers, shows_nothing};
use specline_source::paths::{real, spelled};

use super::options::TargetOptions;
use super::report::conclude;
use crate::run::confirm::Confirmer;
use crate::run::deadline::Deadline;
use crate::run::forecast::announce;
use crate::run::plans::PreparedPlan;
use crate::run::progress::RunProgress;
use crate::run::resume;
use crate::run::selection::{ENCODING_OPTION, Selection, SelectionOptions};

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
    #[command(flatten)]
    encoding: EncodingOption,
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
        if self.until.is_some() {
            // A second start would read `--until` again. If the build ran past 07:00, that would mean 07:00
            // tomorrow.
            restart::forbid();
        }
        let choice = self.target.choice();
        let paths = home.plans(&self.inputs)?;
        let prepared_plans =
            PreparedPlan::load_all(&paths, &choice, self.encoding.encoding, self.waivers.as_deref(), home)?;
        let PreparedPlan { input: first, destination, .. } = &prepared_plans[0];
        let given = if self.inputs.is_empty() { vec![home.join("plans")] } else { self.inputs.clone() };
        let plans = prepared_plans.iter().map(|prepared| prepared.entry.clone()).collect();
        let mut header =
            folder::header(given.iter().map(|path| spelled(path)).join(" "), plans, &choice, destination, home);
        if let Some(encoding) = self.encoding.encoding {
            header.options.extend([ENCODING_OPTION, encoding.word()].map(String::from));
        }
        let named_folder = match &self.out {
            None if self.resume => Some(folder::latest(&home.join(folder::RUNS), &header, folder::is_same_run, None)?),
            out => out.clone(),
        };
        if let Some(folder) = &named_folder {
            folder::check_reports(folder, self.force)?;
        }
        PreparedPlan::with_cases(&prepared_plans, |cases| {
            let plans_and_cases = prepared_plans.iter().zip(cases.iter().copied());
            let selections = self.selection.select(plans_and_cases, &header, home, named_folder.as_deref())?;
            let workload = self.selection.workload(&selections)?;
            for selection in &selections {
                selection.prepared.destination.check_cases(selection.iter()?)?;
            }
            let header = Header {
                target: destination.place(workload.involves_element),
                shard: self.selection.shard.map(|shard| shard.to_string()),
                selection: workload.digest.clone(),
                tests: workload.tests.clone(),
                waivers: prepared_plans.iter().flat_map(|prepared| &prepared.waivers).unique().cloned().collect(),
                ..header
            };
            // Nothing has been written or sent so far.
            restart::decide(workload.cases > MANY_CASES);
            announce(&header, &workload, destination, home);
            if self.dry_run {
                return warn_of_leftovers(destination);
            }
            if let Some(target) = destination.equipment()
                && !self.resume
            {
                leftovers::check_before_run(target, &first.model)?;
            }

            let folder = match named_folder {
                Some(folder) => folder,
                None => folder::fresh(&home.join(folder::RUNS), &run_name(&given))?,
            };
            let path = folder.join(folder::JOURNAL);
            let durability = if destination.is_simulator() { Durability::Buffered } else { Durability::Synced };
            let supervise = |header: &Header| {
                Supervisor::new(first, destination.clone(), Some((header, &folder))).map(Supervisor::heeding_interrupts)
            };
            let (mut supervisor, mut journal, done) = if self.resume {
                let mut supervisor = supervise(&resume::original_header(&path, &header, destination)?)?;
                let (journal, done) = resume::resume(&path, &header, durability, &prepared_plans, &mut supervisor)?;
                (supervisor, journal, done)
            } else {
                let journal = self.begin(&path, &header, durability, &selections)?;
                if self.out.is_some() && !destination.is_simulator() {
                    register(&folder, home);
                }
                (supervise(&header)?, journal, Tally::default())
            };

            let progress = RunProgress::new(workload.cases, done.clone(), header.target.clone());
            let mut ending = self.submit(&selections, done.total(), &mut supervisor, &mut journal, progress);
            if let (Ok(None), Some(budget)) = (&ending, self.confirm) {
                ending = self.confirm(&selections, budget, &mut supervisor, &mut journal, &path).map(|()| None);
            }
            let closed = supervisor.close();
            self.finish(&folder, journal, ending.and_then(|pause| closed.map(|()| pause)), supervisor.doubts())
        })
    }

    /// Begins the journal. It refuses a folder that has a journal already. Old captures are refused too, or removed
    /// with `--force`, because they could be mistaken for this run's.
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
            for omission in selections.iter().filter_map(|selection| selection.cases.omission.clone()) {
                journal.record(Record::Note(omission))?;
            }
            Ok(journal)
        };
        begin().map_err(|error| Failure::cannot_write(path, &error))
    }

    fn is_time_up(&self) -> bool {
        self.until.is_some_and(Deadline::has_come)
    }

    /// Runs the cases after the first `done`. If it pauses before the last without a failure, it returns the reason.
    fn submit<'s>(
        &self,
        selections: &[Selection<'s>],
        mut done: u64,
        supervisor: &mut Supervisor<'s>,
        journal: &mut Writer,
        mut progress: RunProgress,
    ) -> Result<Option<&'static str>, Failure> {
        for selection in selections {
            let pause = with_plan(selection.prepared, supervisor, journal, |supervisor, journal| {
                for case in selection.iter()? {
                    if done > 0 {
                        done -= 1;
                        continue;
                    } else if self.is_time_up() {
                        return Ok(Some("the time given with --until has come"));
                    } else if supervisor.is_interrupted() {
                        return Err(supervisor.failure(&Halt::Stopped));
                    }
                    let conclusion = supervisor.run(&case?, journal)?;
                    progress.show(&conclusion);
                    if let Some(halt) = &conclusion.halt {
                        return Err(supervisor.failure(halt));
                    }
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
        supervisor: &mut Supervisor<'s>,
        journal: &mut Writer,
        path: &Path,
    ) -> Result<(), Failure> {
        for selection in selections {
            let input = &selection.prepared.input;
            let plan_name = &selection.prepared.entry.name;
            budget = with_plan(selection.prepared, supervisor, journal, |supervisor, journal| {
                let mut confirm = |plan: Option<&Plan<'_>>| {
                    let model = &*input.model;
                    let is_time_up = &|| self.is_time_up();
                    Confirmer { model, plan, plan_name, selection, supervisor, journal, path, budget, is_time_up }.run()
                };
                if input.is_plan() { input.with_plan(|plan| confirm(Some(plan))) } else { confirm(None) }
            })?;
        }
        Ok(())
    }

    /// Ends the journal, writes the reports, and returns the run's outcome.
    fn finish(
        &self,
        folder: &Path,
        mut journal: Writer,
        ending: Result<Option<&str>, Failure>,
        doubts: Option<String>,
    ) -> Result<(), Failure> {
        let path = folder.join(folder::JOURNAL);
        let stopped = match &ending {
            Ok(pause) => pause.map(String::from),
            Err(failure) => Some(failure.to_string()),
        };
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
        if let Some(doubts) = &doubts {
            Console::say(format_args!("warning: {doubts}"));
        }
        ending?;
        recorded.map_err(|error| Failure::cannot_write(&path, &error))?;
        judge(&reported?, doubts.is_some())
    }
}

/// Switches to one plan for some `work`. However the work ends, the element is put back afterwards.
fn with_plan<'s, T>(
    prepared: &'s PreparedPlan,
    supervisor: &mut Supervisor<'s>,
    journal: &mut Writer,
    work: impl FnOnce(&mut Supervisor<'s>, &mut Writer) -> Result<T, Failure>,
) -> Result<T, Failure> {
    supervisor.turn_to(&prepared.input, &prepared.destination, &prepared.tag, prepared.waivers.clone())?;
    let outcome = work(supervisor, journal);
    // That the element is left changed matters more than why the work stopped.
    supervisor.leave(journal).and(outcome)
}

/// What the folder of a run is named after.
fn run_name(given: &[PathBuf]) -> String {
    match given {
        [only] if only.is_dir() => real(only).file_name().unwrap_or_default().to_string_lossy().into(),
        [only] => only.file_stem().unwrap_or_default().to_string_lossy().into(),
        _ => "plans".into(),
    }
}

/// Warns of the debts in the element's debt file. A dry run sends nothing, so it cannot tell whether they still apply.
fn warn_of_leftovers(destination: &Destination) -> Result<(), Failure> {
    let Some(target) = destination.equipment() else { return Ok(()) };
    let mut debt_file = DebtFile::open(&target.route)?;
    debt_file.read()?;
    if !debt_file.is_empty() {
        let account = leftovers::describe(target, &debt_file);
        Console::say(format_args!("warning: unless that run is still going, {account}\n{}", leftovers::advice(target)));
    }
    Ok(())
}

/// Records the run's folder in runs/. A failure is only a warning, since the lab's folder may be read-only.
fn register(folder: &Path, home: &Home) {
    let runs = home.join(folder::RUNS);
    if let Err(error) = folder::register(&runs, folder) {
        let failure = Failure::cannot_write(&runs, &error);
        Console::say(format_args!("warning: later runs will not know of this one: {failure}"));
    }
}

/// The exit status of a run that has come to its end, or to its `--until`.
fn judge(summary: &Summary, has_doubts: bool) -> Result<(), Failure> {
    let tally = &summary.tally;
    let is_wrong = |verdict: Verdict| !verdict.is_acceptable() && verdict != Verdict::NotRun;
    let wrong: u64 = tally.iter().filter(|&(verdict, _)| is_wrong(verdict)).map(|(_, count)| count).sum();
    let message = format!("{} did not pass", counted(wrong, "case"));
    match wrong {
        1.. if tally.of(Verdict::RigError) > 0 && tally.of(Verdict::Fail) == 0 => Err(Failure::Rig(message)),
        1.. => Err(Failure::Failed(message)),
        _ if has_doubts => Err(Failure::Failed("the element may be left changed".into())),
        _ if tally.of(Verdict::NotRun) > 0 => {
            Err(Failure::Rig(format!("{} not run", counted(tally.of(Verdict::NotRun), "case"))))
        }
        _ if tally.of(Verdict::Pass) + tally.of(Verdict::Waived) == 0 => Err(Failure::Failed("no case passed".into())),
        _ if summary.idle_tests().next().is_some() => Err(shows_nothing(summary.idle_tests())),
        _ => Ok(()),
    }
}

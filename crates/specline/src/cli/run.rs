//! `run`: submits the cases of a plan or a script, and writes a journal and reports.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use clap::Args;
use specline_plan::Plan;
use specline_report::Summary;
use specline_run::journal::{Durability, Writer};
use specline_run::record::Header;
use specline_run::{Halt, Journal, Record, Tally, Verdict};

use super::Home;
use super::report::conclude;
use crate::Failure;
use crate::console::{Console, counted};
use crate::input::Input;
use crate::run::confirm::Inquiry;
use crate::run::deadline::Deadline;
use crate::run::forecast::announce;
use crate::run::progress::Progress;
use crate::run::resume::{check_target, resume};
use crate::run::selection::{Selection, SelectionOptions};
use crate::run::{Station, folder, shows_nothing, waivers};
use crate::target::{Choice, Rig};

/// Submits the cases of a plan or a script, and writes a journal and reports
#[derive(Args)]
#[command(after_help = "Example: specline run plans/msi.plan --target rack --until 07:00")]
pub struct Run {
    /// A plan, or a trigger script (.trig)
    input: PathBuf,
    #[command(flatten)]
    choice: Choice,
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
    /// The file of known faults [default: waivers.toml beside the plan]
    #[arg(long, value_name = "FILE")]
    waivers: Option<PathBuf>,
    /// Say what would be sent and how long it would take, and send nothing
    #[arg(long, conflicts_with = "resume")]
    dry_run: bool,
    #[command(flatten)]
    selection: SelectionOptions,
}

impl Run {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        let input = Input::load(&self.input)?;
        let (rig, waivers) =
            (Rig::choose(&self.choice, &input, home)?, waivers::read(self.waivers.as_deref(), &input.path)?);
        let named = match &self.out {
            None if self.resume => Some(folder::latest(&home.join(folder::RUNS)?, &input, None)?),
            out => out.clone(),
        };
        input.with_cases(|cases| {
            let selection = self.selection.select(&input, cases, home, named.as_deref())?;
            let extent = selection.extent()?;
            rig.check_cases(selection.iter()?)?;
            let place = rig.place(extent.involves_element);
            announce(&input, &extent, &rig, home, self.resume);
            if self.dry_run {
                return Ok(());
            }
            let folder = named.clone().map_or_else(|| folder::fresh(&home.join(folder::RUNS)?, &input), Ok)?;
            let path = folder.join(folder::JOURNAL);
            let header = Header {
                target: place,
                selection: extent.digest,
                tests: extent.tests,
                ..folder::header(&input, &self.choice, &rig)
            };
            let durability = if rig.is_simulator() { Durability::Buffered } else { Durability::Synced };
            let fresh = if self.resume {
                check_target(&path, &header, &rig)?;
                None
            } else {
                Some(begin(&path, &header, durability)?)
            };
            if self.out.is_some() && fresh.is_some() && !rig.is_simulator() {
                enlist(&folder, home);
            }
            let station = Station::new(&input, &self.choice, rig, folder::next_capture(&folder).as_deref())?;
            let mut station = station.heeding_interrupts().with_waivers(waivers);
            let (mut journal, done) = match fresh {
                Some(journal) => (journal, Tally::default()),
                None => resume(&path, &header, durability, &mut station)?,
            };

            let progress = Progress::new(extent.cases, done.clone(), header.target.clone());
            let mut ending = self.submit(&selection, done.total(), &mut station, &mut journal, progress);
            if let (Ok(None), Some(budget)) = (&ending, self.confirm) {
                let mut inquire = |plan: Option<&Plan<'_>>| {
                    let (model, selection, station, journal) = (&*input.model, &selection, &mut station, &mut journal);
                    let is_time_up = &|| self.is_time_up();
                    Inquiry { model, plan, selection, station, journal, path: &path, budget, is_time_up }.run()
                };
                let inquiry = if input.is_plan() { input.with_plan(|plan| inquire(Some(plan))) } else { inquire(None) };
                ending = inquiry.map(|()| None);
            }
            let closed = station.close();
            finish(&folder, journal, ending.and_then(|pause| closed.map(|()| pause)))
        })
    }

    fn is_time_up(&self) -> bool {
        self.until.is_some_and(Deadline::has_come)
    }

    /// Runs the cases after the first `done`. Gives why it stopped, if it did so in good order before the last.
    fn submit(
        &self,
        selection: &Selection<'_>,
        done: u64,
        station: &mut Station<'_>,
        journal: &mut Writer,
        mut progress: Progress,
    ) -> Result<Option<&'static str>, Failure> {
        for case in selection.iter()?.skip(done.try_into().unwrap_or(usize::MAX)) {
            if self.is_time_up() {
                return Ok(Some("the time given with --until has come"));
            } else if station.is_interrupted() {
                return Err(station.failure(&Halt::Stopped));
            }
            let conclusion = station.run(&case?, journal)?;
            progress.show(&conclusion);
            conclusion.halt.map_or(Ok(()), |halt| Err(station.failure(&halt)))?;
        }
        Ok(None)
    }
}

/// The run is sound without this, as from a checkout that may not be written to.
fn enlist(folder: &Path, home: &Home) {
    let note = |runs: PathBuf| folder::enlist(&runs, folder).map_err(|error| Failure::cannot_write(&runs, &error));
    if let Err(failure) = home.join(folder::RUNS).and_then(note) {
        Console::say(format_args!("warning: later runs will not know of this one: {failure}"));
    }
}

fn begin(path: &Path, header: &Header, durability: Durability) -> Result<Writer, Failure> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder).map_err(|error| Failure::cannot_write(folder, &error))?;
    Writer::create(path, header.clone(), durability).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => Failure::BadInput(format!(
            "{} is there, and a journal is never overwritten; go on with --resume, or choose another --out",
            path.display()
        )),
        _ => Failure::cannot_write(path, &error),
    })
}

/// Ends the journal, writes the reports, and says what it all comes to.
fn finish(folder: &Path, mut journal: Writer, ending: Result<Option<&str>, Failure>) -> Result<(), Failure> {
    let path = folder.join(folder::JOURNAL);
    let stopped = ending.as_ref().map_or_else(|failure| Some(failure.to_string()), |pause| pause.map(Into::into));
    let recorded = journal.record(Record::End { time: folder::now(), stopped: stopped.clone() });
    let recorded = recorded.and_then(|()| journal.flush()).and_then(|()| journal.commit());
    let summary = Summary::of(std::slice::from_ref(&path)).map_err(|error| Failure::Rig(error.to_string()));
    let reported = summary.and_then(|summary| conclude(&summary, folder).map(|()| summary));
    if let Some(stopped) = stopped {
        let why = if ending.is_ok() { format!("{stopped}; ") } else { String::new() };
        Console::say(format_args!("note: {why}to go on, repeat the command with --resume --out {}", folder.display()));
    }
    ending?;
    recorded.map_err(|error| Failure::cannot_write(&path, &error))?;
    let summary = reported?;
    let tally = &summary.tally;
    let wrong = tally.iter().filter(|(own, _)| !own.is_acceptable() && *own != Verdict::NotRun).map(|(_, n)| n).sum();
    let message = format!("{} did not pass", counted(wrong, "case"));
    match wrong {
        1.. if tally.of(Verdict::RigError) > 0 && tally.of(Verdict::Fail) == 0 => Err(Failure::Rig(message)),
        1.. => Err(Failure::Failed(message)),
        0_u64 if tally.of(Verdict::Pass) + tally.of(Verdict::Waived) == 0 => {
            Err(Failure::Failed("no case passed".into()))
        }
        _ if summary.idle_tests().next().is_some() => Err(shows_nothing(summary.idle_tests())),
        _ => Ok(()),
    }
}

//! A journal, case by case.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use specline_run::journal::Reader;
use specline_run::record::{CaseDescription, Header, Judgement, Purpose};
use specline_run::{Record, ResumeState, Tally, Verdict};

use crate::planned;

/// How many records of a case are kept. A flood of events must not fill the memory.
const MOST_RECORDS: usize = 1000;
const MOST_NOTES: usize = 100;

/// The cases of a journal that have a verdict. Once they are read, its fields say how the run stands.
pub struct Log {
    /// How the run began.
    pub header: Header,
    /// What is done, and what is left changed.
    pub remains: ResumeState,
    /// What was noted between cases.
    pub notes: Vec<String>,
    /// What a person must look into.
    pub doubts: Vec<String>,
    /// The causes that experiments bore out, each with its shortest failing script.
    pub confirmed: Vec<(String, Vec<String>)>,
    /// Why the last process stopped early.
    pub stopped: Option<String>,
    /// When it ended, unless it is running or died.
    pub ended: Option<String>,
    /// When a later process last took it up, as far as it has been read.
    pub(crate) resumed: Option<String>,
    path: PathBuf,
    /// None at the end, so that a report of thousands of journals does not hold them all open.
    reader: Option<Reader>,
    /// How many more cases to give.
    left: u64,
}

/// All that a journal has on one case.
#[derive(Clone, Debug)]
pub struct CaseLog {
    /// The case.
    pub case: CaseDescription,
    /// Its messages, notes, branches and timers, in order.
    pub records: Vec<Record>,
    /// Its verdict.
    pub judgement: Judgement,
}

impl CaseLog {
    /// The line that decided its verdict, or else its first.
    pub(crate) fn deciding_trigger(&self) -> &str {
        let step = self.judgement.reasons.first().and_then(|reason| reason.step);
        self.case.lines.get(step.unwrap_or_default()).map_or("", |line| &line.text)
    }

    /// For each trigger that was answered, its verb and name, and how many microseconds that took.
    pub(crate) fn response_times(&self) -> impl Iterator<Item = (&str, u64)> {
        let (mut triggers, mut branch) = (BTreeMap::new(), "");
        self.records.iter().filter_map(move |record| {
            match record {
                Record::Branch(name) => branch = name,
                Record::Send { purpose: Purpose::Trigger, message } => _ = triggers.insert(branch, &*message.text),
                Record::Send { .. } => _ = triggers.remove(branch),
                Record::Reply { micros, .. } => return Some((subject(triggers.remove(branch)?), *micros)),
                _ => {}
            }
            None
        })
    }
}

fn subject(trigger: &str) -> &str {
    trigger.match_indices(' ').nth(1).map_or(trigger, |(end, _)| &trigger[..end])
}

impl Log {
    /// Opens a journal. Errors name the file.
    pub fn open(path: &Path) -> io::Result<Self> {
        let (header, reader) = Reader::open(path).map_err(|error| naming(path, &error))?;
        Ok(Self {
            header,
            remains: ResumeState::default(),
            notes: vec![],
            doubts: vec![],
            confirmed: vec![],
            stopped: None,
            ended: None,
            resumed: None,
            path: path.to_owned(),
            reader: Some(reader),
            left: u64::MAX,
        })
    }

    /// How many of the cases that it was to have, have no verdict so far.
    pub(crate) fn not_run(&self) -> u64 {
        planned::total(&self.header).saturating_sub(self.remains.tally.total())
    }

    /// The verdicts of this run alone, with the cases that it has not run.
    pub(crate) fn tally(&self) -> Tally {
        let mut tally = self.remains.tally.clone();
        tally.add(Verdict::NotRun, self.not_run());
        tally
    }

    /// The journal again, as far as it has been read, however it has grown since.
    pub(crate) fn again(&self) -> io::Result<Self> {
        Ok(Self { left: u64::MAX - self.left, ..Self::open(&self.path)? })
    }

    /// The same, without the messages.
    pub(crate) fn verdicts(&self) -> io::Result<Self> {
        let mut log = self.again()?;
        log.reader.iter_mut().for_each(Reader::skim);
        Ok(log)
    }

    fn read(&mut self) -> io::Result<Option<CaseLog>> {
        let (mut case, mut records) = (None, vec![]);
        while let Some(record) = self.reader.as_mut().and_then(Reader::next) {
            let record = record.map_err(|error| naming(&self.path, &error))?;
            self.remains.read(&record);
            match record {
                Record::Case(heading) => (case, records) = (Some(heading), vec![]),
                Record::Verdict(judgement) => {
                    let Some(case) = case else { continue };
                    self.left -= 1;
                    return Ok(Some(CaseLog { case, records, judgement }));
                }
                Record::Resume { time } => (self.resumed, self.ended, self.stopped) = (Some(time), None, None),
                Record::End { time, stopped } => (self.ended, self.stopped) = (Some(time), stopped),
                Record::Doubt(doubt) => self.doubts.push(doubt),
                Record::Confirmed { cause, shortest } => self.confirmed.push((cause, shortest)),
                Record::Note(note) if case.is_none() => self
                    .notes
                    .extend((self.notes.len() < MOST_NOTES && self.notes.last() != Some(&note)).then_some(note)),
                Record::Send { .. }
                | Record::Reply { .. }
                | Record::Event(_)
                | Record::Note(_)
                | Record::Branch(_)
                | Record::Fork(_)
                | Record::Join(_)
                | Record::Timer { .. } => {
                    records.extend((records.len() < MOST_RECORDS).then_some(record));
                }
                Record::Run(_) | Record::Gap {} | Record::Owed { .. } | Record::Settled { .. } => {}
            }
        }
        self.reader = None;
        Ok(None)
    }
}

impl Iterator for Log {
    type Item = io::Result<CaseLog>;

    fn next(&mut self) -> Option<io::Result<CaseLog>> {
        if self.left == 0 { None } else { self.read().transpose() }
    }
}

fn naming(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("cannot read {}: {error}", path.display()))
}

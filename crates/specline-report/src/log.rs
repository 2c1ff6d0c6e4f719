//! Reads a journal case by case.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use specline_run::journal::JournalReader;
use specline_run::record::{CaseDescription, Header, Judgement, Purpose};
use specline_run::{Record, ResumeState, Tally, Verdict};

use crate::planned;

/// How many records of a case are kept. A flood of events must not fill the memory.
const MOST_RECORDS: usize = 1000;
const MOST_NOTES: usize = 100;

/// An iterator over the cases of a journal that have a verdict. After the last case, its fields describe the state of
/// the run.
pub struct Log {
    /// The journal's first record, which describes the run.
    pub header: Header,
    /// Which cases are done, and which changes are not yet put back.
    pub remains: ResumeState,
    /// The notes that were written outside any case.
    pub notes: Vec<String>,
    /// The things that a person must check on the element by hand.
    pub doubts: Vec<String>,
    /// The name of each cause that experiments confirmed, with its shortest failing script.
    pub confirmed: Vec<(String, Vec<String>)>,
    /// Why the run stopped early, if it did and has not been resumed since.
    pub stopped: Option<String>,
    /// When the run ended. It is `None` if the run is still going, or its process died.
    pub ended: Option<String>,
    /// When the run was last resumed, in the part of the journal that has been read.
    pub(crate) resumed: Option<String>,
    path: PathBuf,
    /// The file is closed at its end, so that a report of thousands of journals does not keep them all open.
    reader: Option<JournalReader>,
    /// How many more cases may be read. It counts down from `u64::MAX`, except in a log made by [`Self::again`].
    left: u64,
}

/// Everything that a journal records about one case.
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
    /// The text of the line that decided the verdict, or else of the first line.
    pub(crate) fn deciding_trigger(&self) -> &str {
        let step = self.judgement.reasons.first().and_then(|reason| reason.step);
        self.case.lines.get(step.unwrap_or_default()).map_or("", |line| &line.text)
    }

    /// For each trigger that was answered, its verb and name, and how many microseconds that took.
    pub(crate) fn response_times(&self) -> impl Iterator<Item = (&str, u64)> {
        // For each branch, the trigger that is waiting for its reply.
        let mut triggers = BTreeMap::new();
        let mut branch = "";
        self.records.iter().filter_map(move |record| {
            match record {
                Record::Branch(name) => branch = name,
                Record::Send { purpose: Purpose::Trigger, message } => {
                    triggers.insert(branch, &*message.text);
                }
                Record::Send { .. } => {
                    triggers.remove(branch);
                }
                Record::Reply { micros, .. } => return Some((subject(triggers.remove(branch)?), *micros)),
                _ => {}
            }
            None
        })
    }
}

/// The first two words of a trigger, which are its verb and name.
fn subject(trigger: &str) -> &str {
    trigger.match_indices(' ').nth(1).map_or(trigger, |(end, _)| &trigger[..end])
}

impl Log {
    /// Opens a journal. Errors name the file.
    pub fn open(path: &Path) -> io::Result<Self> {
        let (header, reader) = JournalReader::open(path).map_err(|error| read_error(path, &error))?;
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

    /// How many of the planned cases have no verdict so far.
    pub(crate) fn not_run(&self) -> u64 {
        planned::total(&self.header).saturating_sub(self.remains.tally.total())
    }

    /// The verdicts of this run alone, with the cases that it has not run.
    pub(crate) fn tally(&self) -> Tally {
        let mut tally = self.remains.tally.clone();
        tally.add(Verdict::NotRun, self.not_run());
        tally
    }

    /// Reopens the journal, to read the same cases again. Cases that a running process has added since are left out.
    pub(crate) fn again(&self) -> io::Result<Self> {
        Ok(Self { left: u64::MAX - self.left, ..Self::open(&self.path)? })
    }

    /// Like [`Self::again`], but skips the messages, which is faster.
    pub(crate) fn verdicts(&self) -> io::Result<Self> {
        let mut log = self.again()?;
        if let Some(reader) = &mut log.reader {
            reader.skim();
        }
        Ok(log)
    }

    fn read(&mut self) -> io::Result<Option<CaseLog>> {
        let mut case = None;
        let mut records = vec![];
        while let Some(record) = self.reader.as_mut().and_then(JournalReader::next) {
            let record = record.map_err(|error| read_error(&self.path, &error))?;
            self.remains.read(&record);
            match record {
                Record::Case(heading) => {
                    case = Some(heading);
                    records.clear();
                }
                Record::Verdict(judgement) => {
                    let Some(case) = case else { continue };
                    self.left -= 1;
                    return Ok(Some(CaseLog { case, records, judgement }));
                }
                Record::Resume { time } => {
                    self.resumed = Some(time);
                    self.ended = None;
                    self.stopped = None;
                }
                Record::End { time, stopped } => {
                    self.ended = Some(time);
                    self.stopped = stopped;
                }
                Record::Doubt(doubt) => self.doubts.push(doubt),
                Record::Confirmed { cause, shortest } => self.confirmed.push((cause, shortest)),
                Record::Note(note) if case.is_none() => {
                    if self.notes.len() < MOST_NOTES && self.notes.last() != Some(&note) {
                        self.notes.push(note);
                    }
                }
                Record::Send { .. }
                | Record::Reply { .. }
                | Record::Event(_)
                | Record::Note(_)
                | Record::Branch(_)
                | Record::Fork(_)
                | Record::Join(_)
                | Record::Timer { .. } => {
                    if records.len() < MOST_RECORDS {
                        records.push(record);
                    }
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

fn read_error(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("cannot read {}: {error}", path.display()))
}

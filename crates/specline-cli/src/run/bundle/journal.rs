//! Finds one case in a journal, and writes a journal of that case alone.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use itertools::Itertools;
use specline_command::Failure;
use specline_run::journal::{Durability, JournalReader, Writer};
use specline_run::record::{CaseDescription, Header, Judgement, PlannedTest, Purpose};
use specline_run::{Journal, Record};
use specline_source::listing;

/// What a journal has on one case.
pub(super) struct CaseExcerpt {
    pub header: Header,
    pub case: CaseDescription,
    pub judgement: Judgement,
    /// The earlier cases of its series, if the failure may depend on them.
    pub predecessors: Vec<CaseDescription>,
    /// The indices of its records, counted from the first record after the header.
    pub places: std::ops::Range<usize>,
    /// Its messages, notes, branches and timers.
    records: Vec<Record>,
    /// When the run ended, if it has.
    ended: Option<String>,
}

impl CaseExcerpt {
    /// Finds the case whose id begins with `start`. If it ran more than once, an attempt that did not pass is
    /// preferred.
    pub(super) fn find(path: &Path, start: &str) -> Result<Self, Failure> {
        let (header, _) = JournalReader::open(path).map_err(|error| unreadable(path, &error))?;
        let mut ids = BTreeSet::new();
        let mut ended = None;
        let mut found: Option<Self> = None;
        let mut current: Option<(usize, CaseDescription, Vec<Record>)> = None;
        for (place, record) in records(path)?.enumerate() {
            match record? {
                Record::Case(case) => {
                    current = (case.id.starts_with(start) && !case.is_experiment).then(|| (place, case, vec![]));
                }
                Record::Verdict(judgement) => {
                    let Some((first, case, records)) = current.take() else { continue };
                    ids.insert(case.id.clone());
                    if found.as_ref().is_none_or(|earlier| earlier.judgement.verdict.is_acceptable()) {
                        let header = header.clone();
                        let places = first..place;
                        found =
                            Some(Self { header, case, judgement, predecessors: vec![], places, records, ended: None });
                    }
                }
                Record::End { time, .. } => ended = Some(time),
                // Debts are left out. One that a later case settled would look unpaid in the bundle.
                Record::Owed { .. } | Record::Settled { .. } | Record::Resume { .. } | Record::Gap {} => {}
                record => {
                    if let Some((.., records)) = &mut current {
                        records.push(record);
                    }
                }
            }
        }
        let path_text = path.display();
        let found = match found {
            None => Err(format!("{path_text} has no finished case whose id begins with `{start}`")),
            Some(_) if ids.len() > 1 => {
                Err(format!("{} cases begin with `{start}`: {}; give more of the id", ids.len(), listing(&ids, "and")))
            }
            Some(found) => Ok(found),
        };
        let found = found.map_err(Failure::BadInput)?;
        Ok(Self { predecessors: found.find_predecessors(path)?, ended, ..found })
    }

    fn find_predecessors(&self, path: &Path) -> Result<Vec<CaseDescription>, Failure> {
        let Some(first) = self.judgement.needed_series(&self.case) else { return Ok(vec![]) };
        let mut series = vec![];
        for record in records(path)?.take(self.places.start) {
            match record? {
                Record::Case(case) if case.id == first => series = vec![case],
                Record::Case(case) if !series.is_empty() => series.push(case),
                _ => {}
            }
        }
        if series.is_empty() {
            return Err(Failure::BadInput(format!(
                "that case came after case {first}, which {} does not have",
                path.display()
            )));
        }
        Ok(series)
    }

    /// The objects that its triggers went to, as the journal names them.
    pub(super) fn objects(&self) -> impl Iterator<Item = &str> {
        let names = self.records.iter().filter_map(|record| match record {
            Record::Send { purpose: Purpose::Trigger, message } => Some(message.text.rsplit_once(" AT ")?.1),
            _ => None,
        });
        names.unique()
    }

    /// The cases that reproduce it, in order.
    pub(super) fn headings(&self) -> impl Iterator<Item = &CaseDescription> {
        self.predecessors.iter().chain([&self.case])
    }

    /// What the run's header says of the case's test.
    pub(super) fn test(&self) -> PlannedTest {
        let test = self.header.tests.iter().find(|test| test.name == self.case.test && test.plan == self.case.plan);
        test.cloned().unwrap_or_default()
    }

    /// Writes the journal of a run of `script` that had only this case. It reveals nothing else about the lab's run.
    pub(super) fn write(&self, path: &Path, script: &str, digest: u64) -> io::Result<()> {
        let Header { release, time, target, .. } = self.header.clone();
        let name = self.case.test.clone();
        let tests = vec![PlannedTest { plan: String::new(), name, cases: 1, whole: None, ..self.test() }];
        let options =
            self.header.options.windows(2).filter(|option| option[0] == "--allow").flatten().cloned().collect();
        let end = Record::End { time: self.ended.clone().unwrap_or_else(|| time.clone()), stopped: None };
        let input = script.into();
        let digest = format!("{digest:016x}");
        let header = Header { release, time, input, digest, target, options, tests, ..Header::default() };
        let mut journal = Writer::create(path, header, Durability::Buffered)?;
        journal.record(Record::Case(CaseDescription { plan: String::new(), ..self.case.clone() }))?;
        for record in &self.records {
            journal.record(record.clone())?;
        }
        journal.record(Record::Verdict(self.judgement.clone()))?;
        journal.record(end)?;
        journal.flush()
    }
}

/// The records of a journal after its header.
pub(super) fn records(path: &Path) -> Result<impl Iterator<Item = Result<Record, Failure>>, Failure> {
    let (_, reader) = JournalReader::open(path).map_err(|error| unreadable(path, &error))?;
    Ok(reader.map(|record| record.map_err(|error| unreadable(path, &error))))
}

pub(super) fn unreadable(path: &Path, error: &io::Error) -> Failure {
    Failure::BadInput(format!("cannot read {}: {error}", path.display()))
}

//! What an element is owed: a file for its address, which every run on this machine reads and writes under the lock.
//!
//! It is empty while the element is as it began. Otherwise its JSON lines say which run changed it and what is to be
//! done. No other run starts then, so it never holds the debts of two.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use specline_command::Failure;
use specline_gdmo::Model;
use specline_lab::{Route, Target, open_shared};
use specline_load::Input;
use specline_run::record::Purpose;
use specline_run::{Debt, Journal, Record};
use specline_source::paths::{real, spelled};

/// A longer file is damaged, and is not read into memory.
const MOST_BYTES: u64 = 1 << 30;

/// The run that owes, with all that another process needs to pay in its place.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Debtor {
    /// The id in its journal.
    pub id: String,
    pub folder: String,
    pub time: String,
    pub user: String,
    pub plan: String,
    pub definitions: Vec<String>,
    pub fixes: Vec<String>,
    /// Its name for the element.
    pub target: String,
    /// Whether its debts name objects relative to the top object.
    pub local_names: bool,
    /// The selectors and title by which it called. One address may lead to several agents.
    pub called: String,
}

impl Debtor {
    /// The same run, at this plan on this target.
    pub(crate) fn at(&self, input: &Input, target: &Target) -> Self {
        let absolute = |paths: &[PathBuf]| paths.iter().map(|path| spelled(&real(path))).collect();
        Self {
            plan: spelled(&real(&input.path)),
            definitions: absolute(&input.files.definitions),
            fixes: absolute(&input.files.fixes),
            target: target.name.clone(),
            local_names: target.local_names,
            called: called(target),
            ..self.clone()
        }
    }
}

/// What tells a target's agent from others at the same address.
pub(crate) fn called(target: &Target) -> String {
    let Route::Cmip(_, profile) = &target.route else { return String::new() };
    let called = &profile.called;
    let title = called.title.as_ref().map(|title| title.entity()).unwrap_or_default();
    [&called.transport, &called.session, &called.presentation, &title].map(hex::encode).join("/")
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Entry {
    Run(Debtor),
    Owed { number: u64, debt: Debt, task: String },
    Settled { number: u64 },
    Doubt(String),
}

/// An element's file, and what it held when it was last read.
pub struct Owed {
    path: PathBuf,
    file: File,
    pub debtor: Option<Debtor>,
    /// Each with its task in words.
    pub debts: BTreeMap<u64, (Debt, String)>,
    /// What only a person can find out.
    pub doubts: Vec<String>,
    /// The length of its whole lines.
    length: u64,
    is_unsynced: bool,
}

impl Owed {
    /// Opens the file, and does not read it yet.
    pub fn open(route: &Route) -> Result<Self, Failure> {
        let path = route.shared_file("owed");
        let file = open_shared(&path).map_err(|error| Failure::cannot_write(&path, &error))?;
        Ok(Self { path, file, debtor: None, debts: BTreeMap::new(), doubts: vec![], length: 0, is_unsynced: false })
    }

    /// Says that nothing is owed at an address where a new element has begun to listen.
    pub fn forget_element_at(mut address: SocketAddr) -> Result<(), Failure> {
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        let route = Route::Cmip(address.to_string(), Box::default());
        if route.shared_file("owed").exists() { Self::open(&route)?.settle() } else { Ok(()) }
    }

    pub fn is_empty(&self) -> bool {
        self.debts.is_empty() && self.doubts.is_empty()
    }

    pub(crate) fn is_owed_by(&self, run: &str) -> bool {
        self.debtor.as_ref().is_some_and(|debtor| debtor.id == run)
    }

    /// The debts alone, for a runner to inherit.
    pub(crate) fn to_pay(&self) -> BTreeMap<u64, Debt> {
        self.debts.iter().map(|(&number, (debt, _))| (number, debt.clone())).collect()
    }

    /// Reads it anew. Half a line at its end, on which nothing was ever done, is passed over.
    pub fn read(&mut self) -> Result<(), Failure> {
        self.forget();
        let path = self.path.clone();
        let unreadable = |why: String| {
            Failure::Rig(format!(
                "cannot read {}, which says what is left changed on the element: {why}\n\
                 check the element by hand, and then say so with `restore TARGET --settled`",
                path.display()
            ))
        };
        let mut bytes = vec![];
        let read = self.file.rewind().and_then(|()| (&self.file).take(MOST_BYTES).read_to_end(&mut bytes));
        read.map_err(|error| unreadable(error.to_string()))?;
        for (number, line) in
            (1..).zip(bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")))
        {
            self.apply(serde_json::from_slice(line).map_err(|_| unreadable(format!("line {number} is damaged")))?);
            self.length += line.len() as u64;
        }
        Ok(())
    }

    /// Says that nothing is owed, whatever the file or the journal of its run holds.
    pub fn settle(&mut self) -> Result<(), Failure> {
        let _ = self.read();
        self.debtor.iter().try_for_each(|debtor| self.overrule_journal(&debtor.id))?;
        self.truncate().map_err(|error| Failure::cannot_write(&self.path, &error))
    }

    fn truncate(&mut self) -> io::Result<()> {
        self.forget();
        self.file.set_len(0)
    }

    fn forget(&mut self) {
        self.debtor = None;
        self.debts.clear();
        self.doubts.clear();
        self.length = 0;
    }

    fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::Run(debtor) => self.debtor = Some(debtor),
            Entry::Owed { number, debt, task } => drop(self.debts.insert(number, (debt, task))),
            Entry::Settled { number } => drop(self.debts.remove(&number)),
            Entry::Doubt(task) => self.doubts.push(task),
        }
    }

    fn append(&mut self, entry: Entry) -> io::Result<()> {
        let mut line = serde_json::to_vec(&entry)?;
        line.push(b'\n');
        let is_settling = matches!(entry, Entry::Settled { .. });
        self.apply(entry);
        if is_settling && self.is_empty() {
            return self.truncate();
        }
        // This also writes over half a line that a failure has left.
        self.file.seek(SeekFrom::Start(self.length))?;
        self.file.write_all(&line)?;
        self.length += line.len() as u64;
        self.is_unsynced = true;
        Ok(())
    }

    fn sync(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.is_unsynced) { self.file.sync_data() } else { Ok(()) }
    }

    /// Notes that a run's own journal no longer says what it owes, because another process has dealt with that, or the
    /// journal could not be written. `--resume` must then not pay what the journal lists.
    pub(crate) fn overrule_journal(&self, run: &str) -> Result<(), Failure> {
        let path = self.path.with_extension("overruled");
        let note = |mut file: File| file.seek(SeekFrom::End(0)).and_then(|_| writeln!(file, "{run}"));
        if self.overrules_journal(run) {
            return Ok(());
        }
        open_shared(&path).and_then(note).map_err(|error| Failure::cannot_write(&path, &error))
    }

    pub(crate) fn overrules_journal(&self, run: &str) -> bool {
        let runs = std::fs::read_to_string(self.path.with_extension("overruled")).unwrap_or_default();
        runs.lines().any(|own| own == run)
    }

    /// A journal that hands each record to `journal`, and keeps the debts among them here too.
    pub(crate) fn beside<'b>(
        &'b mut self,
        journal: &'b mut dyn Journal,
        debtor: &'b Debtor,
        model: &'b Model,
    ) -> impl Journal {
        Beside { owed: self, journal, debtor, model, premature: None, has_journal_failed: false }
    }
}

struct Beside<'b> {
    owed: &'b mut Owed,
    journal: &'b mut dyn Journal,
    debtor: &'b Debtor,
    model: &'b Model,
    /// The TEARDOWN lines of a case that has yet to send a trigger. Until then they have nothing to undo.
    premature: Option<BTreeMap<u64, Debt>>,
    has_journal_failed: bool,
}

impl Beside<'_> {
    fn keep(&mut self, record: &Record) -> io::Result<()> {
        if let (Record::Owed { number, .. } | Record::Settled { number }, Some(premature)) =
            (record, &mut self.premature)
        {
            premature.remove(number);
        }
        match record {
            Record::Case(_) => self.premature = Some(BTreeMap::new()),
            Record::Send { purpose: Purpose::Trigger, .. } => {
                self.premature.take().into_iter().flatten().try_for_each(|(number, debt)| self.owe(number, debt))?;
            }
            Record::Owed { number, debt } => match &mut self.premature {
                Some(premature) if debt.awaits_trigger() => drop(premature.insert(*number, debt.clone())),
                _ => self.owe(*number, debt.clone())?,
            },
            &Record::Settled { number } if self.owed.debts.contains_key(&number) => {
                self.owed.append(Entry::Settled { number })?
            }
            Record::Doubt(task) => self.append(Entry::Doubt(task.clone()))?,
            _ => {}
        }
        Ok(())
    }

    fn owe(&mut self, number: u64, debt: Debt) -> io::Result<()> {
        self.append(Entry::Owed { number, task: debt.to_string(self.model), debt })
    }

    fn append(&mut self, entry: Entry) -> io::Result<()> {
        if self.owed.debtor.as_ref() != Some(self.debtor) {
            self.owed.append(Entry::Run(self.debtor.clone()))?;
        }
        self.owed.append(entry)
    }

    /// The outcome of writing to both places.
    fn both(&mut self, journalled: io::Result<()>, kept: io::Result<()>) -> io::Result<()> {
        if journalled.is_err() && !std::mem::replace(&mut self.has_journal_failed, true) {
            // Without this note, `--resume` asks a person about the TEARDOWN lines.
            let _ = self.owed.overrule_journal(&self.debtor.id);
        }
        journalled.and(kept.map_err(|error| io::Error::other(format!("{}: {error}", self.owed.path.display()))))
    }
}

impl Journal for Beside<'_> {
    fn record(&mut self, record: Record) -> io::Result<()> {
        // The journal comes first, so that a process which dies between the two leaves no debt in the journal alone
        // that is paid.
        let journalled = self.journal.record(record.clone());
        let kept = self.keep(&record);
        self.both(journalled, kept)
    }

    fn commit(&mut self) -> io::Result<()> {
        let journalled = self.journal.commit();
        let kept = self.owed.sync();
        self.both(journalled, kept)
    }
}

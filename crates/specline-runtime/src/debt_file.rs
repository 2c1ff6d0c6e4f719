//! The file that records an element's debts. There is one for each address, and every run on this machine reads and
//! writes it while it holds the element's lock.
//!
//! The file is empty while the element is unchanged. Otherwise its JSON lines say which run changed the element and
//! what must be done. No other run starts then, so the file never holds the debts of two runs.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use specline_command::{Failure, restart};
use specline_gdmo::Model;
use specline_lab::{Route, Target, open_shared};
use specline_load::LoadedInput;
use specline_run::record::Purpose;
use specline_run::{Debt, Journal, Record};
use specline_source::paths::{real, spelled};

/// A longer file is damaged, and is not read into memory.
const MOST_BYTES: u64 = 1 << 30;

/// The run that has left debts, with all that another process needs in order to pay them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct Debtor {
    /// The id in the run's journal.
    pub id: String,
    pub folder: String,
    /// When the run began.
    pub time: String,
    pub user: String,
    pub plan: String,
    pub definitions: Vec<String>,
    pub fixes: Vec<String>,
    /// The name of the target, as the run gave it.
    pub target: String,
    /// Whether the debts name objects relative to the top object.
    pub local_names: bool,
    /// The selectors and title that the run called. One address may lead to several agents.
    pub called: String,
    /// For a watch, the encoded AP title and AE qualifier with which it called.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calling: Option<(Vec<u8>, Option<Vec<u8>>)>,
}

/// The name of the user who runs this process.
pub(crate) fn user_name() -> String {
    ["USER", "USERNAME"].into_iter().find_map(|name| std::env::var(name).ok()).unwrap_or_default()
}

impl Debtor {
    /// The same run, updated for the plan and the target that it has now reached.
    pub(crate) fn at(&self, input: &LoadedInput, target: &Target) -> Self {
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

/// A target's called selectors and title, which tell its agent from others at the same address.
pub(crate) fn called(target: &Target) -> String {
    let Route::Cmip(_, profile) = &target.route else { return String::new() };
    let called = &profile.called;
    let title = called.title.as_ref().map(|title| title.entity()).unwrap_or_default();
    [&called.transport, &called.session, &called.presentation, &title].map(hex::encode).join("/")
}

/// One line of the file.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Entry {
    Run(Debtor),
    Owed { number: u64, debt: Debt, task: String },
    Settled { number: u64 },
    Doubt(String),
}

/// An element's debt file, and what it held when it was last read.
pub struct DebtFile {
    path: PathBuf,
    file: File,
    pub(crate) debtor: Option<Debtor>,
    /// The debts by their numbers, each with its description.
    pub(crate) debts: BTreeMap<u64, (Debt, String)>,
    /// Possible changes that a person must check, because Specline cannot.
    pub(crate) doubts: Vec<String>,
    /// The number of bytes in the file's complete lines.
    length: u64,
    is_unsynced: bool,
}

impl DebtFile {
    /// Opens the file, and does not read it yet.
    pub fn open(route: &Route) -> Result<Self, Failure> {
        Self::open_at(route.shared_file("owed"))
    }

    /// Opens a file of debts that is this process's alone until it is dropped. `None` if another process has it.
    pub(crate) fn claim(path: PathBuf) -> Result<Option<Self>, Failure> {
        let debt_file = Self::open_at(path)?;
        match debt_file.file.try_lock() {
            Ok(()) => Ok(Some(debt_file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Failure::cannot_write(&debt_file.path, &error)),
        }
    }

    fn open_at(path: PathBuf) -> Result<Self, Failure> {
        restart::forbid();
        let file = open_shared(&path).map_err(|error| Failure::cannot_write(&path, &error))?;
        Ok(Self { path, file, debtor: None, debts: BTreeMap::new(), doubts: vec![], length: 0, is_unsynced: false })
    }

    /// Clears the debts for an address at which a new element has begun to listen.
    pub fn forget_element_at(mut address: SocketAddr) -> Result<(), Failure> {
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        let route = Route::Cmip(address.to_string(), Box::default());
        crate::watches::abandoned(&route)?.iter_mut().try_for_each(Self::settle)?;
        if route.shared_file("owed").exists() { Self::open(&route)?.settle() } else { Ok(()) }
    }

    /// Whether there were neither debts nor doubts when the file was last read.
    pub fn is_empty(&self) -> bool {
        self.debts.is_empty() && self.doubts.is_empty()
    }

    pub(crate) fn is_owed_by(&self, run: &str) -> bool {
        self.debtor.as_ref().is_some_and(|debtor| debtor.id == run)
    }

    /// The debts without their descriptions, for a runner to inherit.
    pub(crate) fn to_pay(&self) -> BTreeMap<u64, Debt> {
        self.debts.iter().map(|(&number, (debt, _))| (number, debt.clone())).collect()
    }

    /// Reads the file again. An incomplete last line is ignored, because its change was never sent.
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
        let complete_lines = bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
        for (number, line) in (1..).zip(complete_lines) {
            let entry = serde_json::from_slice(line).map_err(|_| unreadable(format!("line {number} is damaged")))?;
            self.apply(entry);
            self.length += line.len() as u64;
        }
        Ok(())
    }

    /// Declares that nothing is owed, whatever this file or its run's journal says.
    pub fn settle(&mut self) -> Result<(), Failure> {
        let _ = self.read();
        if let Some(debtor) = &self.debtor {
            self.overrule_journal(&debtor.id)?;
        }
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
            Entry::Owed { number, debt, task } => {
                self.debts.insert(number, (debt, task));
            }
            Entry::Settled { number } => {
                self.debts.remove(&number);
            }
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

    /// Records that the debts in a run's journal are out of date, so that `--resume` does not pay them. That happens
    /// when another process has dealt with them, or when the journal could not be written.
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

    /// Wraps `journal` so that the debts among its records are also written to this file.
    pub(crate) fn mirroring<'b>(
        &'b mut self,
        journal: &'b mut dyn Journal,
        debtor: &'b Debtor,
        model: &'b Model,
    ) -> impl Journal {
        MirroredJournal { debt_file: self, journal, debtor, model, premature: None, has_journal_failed: false }
    }
}

/// A journal whose debts are also written to the element's debt file.
struct MirroredJournal<'b> {
    debt_file: &'b mut DebtFile,
    journal: &'b mut dyn Journal,
    debtor: &'b Debtor,
    model: &'b Model,
    /// The debts for the TEARDOWN lines of a case that has not sent a trigger yet. They have nothing to undo so far, so
    /// they go into the debt file only when the first trigger is sent.
    premature: Option<BTreeMap<u64, Debt>>,
    has_journal_failed: bool,
}

impl MirroredJournal<'_> {
    fn keep(&mut self, record: &Record) -> io::Result<()> {
        if let (Record::Owed { number, .. } | Record::Settled { number }, Some(premature)) =
            (record, &mut self.premature)
        {
            premature.remove(number);
        }
        match record {
            Record::Case(_) => self.premature = Some(BTreeMap::new()),
            Record::Send { purpose: Purpose::Trigger, .. } => {
                for (number, debt) in self.premature.take().unwrap_or_default() {
                    self.owe(number, debt)?;
                }
            }
            Record::Owed { number, debt } => match &mut self.premature {
                Some(premature) if debt.awaits_trigger() => {
                    premature.insert(*number, debt.clone());
                }
                _ => self.owe(*number, debt.clone())?,
            },
            &Record::Settled { number } if self.debt_file.debts.contains_key(&number) => {
                self.debt_file.append(Entry::Settled { number })?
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
        if self.debt_file.debtor.as_ref() != Some(self.debtor) {
            self.debt_file.append(Entry::Run(self.debtor.clone()))?;
        }
        self.debt_file.append(entry)
    }

    /// Combines the outcomes of writing to the journal and to the debt file.
    fn both(&mut self, journalled: io::Result<()>, kept: io::Result<()>) -> io::Result<()> {
        if journalled.is_err() && !self.has_journal_failed {
            self.has_journal_failed = true;
            // Without this note, `--resume` asks a person about the TEARDOWN lines.
            let _ = self.debt_file.overrule_journal(&self.debtor.id);
        }
        journalled.and(kept.map_err(|error| io::Error::other(format!("{}: {error}", self.debt_file.path.display()))))
    }
}

impl Journal for MirroredJournal<'_> {
    fn record(&mut self, record: Record) -> io::Result<()> {
        // The journal is written first. In the other order, a process that died between the two writes could leave a
        // paid debt in the journal alone, and `--resume` would pay it again.
        let journalled = self.journal.record(record.clone());
        let kept = self.keep(&record);
        self.both(journalled, kept)
    }

    fn commit(&mut self) -> io::Result<()> {
        let journalled = self.journal.commit();
        let kept = self.debt_file.sync();
        self.both(journalled, kept)
    }
}

//! One case at a time on a target, across threads and processes.
//!
//! The system's file locks do the work, so a holder that dies frees the lock. A second file is a turnstile: whoever
//! waits holds it, which keeps a long run from taking the lock back before anyone else can.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use specline_element::RigError;

use crate::open_shared;

const POLL: Duration = Duration::from_millis(2);

/// A target's lock: this machine's file for its address, and any that the lab has added.
pub struct Lock {
    files: Vec<LockFile>,
    timeout: Duration,
    /// What it last wrote into them.
    note: Option<String>,
}

struct LockFile {
    path: PathBuf,
    /// The file itself and its turnstile, once opened.
    open: Option<(File, File)>,
}

/// The lock, held until this is dropped.
pub struct Turn {
    files: Vec<File>,
    /// Whether the turn before it was this lock's too, so that nobody else has had the target since.
    pub follows_own: bool,
}

impl Lock {
    pub(crate) fn new(paths: impl Iterator<Item = PathBuf>, timeout: Duration) -> Self {
        Self { files: paths.map(|path| LockFile { path, open: None }).collect(), timeout, note: None }
    }

    /// Waits for the lock. It gives up only when one case has kept it for the whole timeout, or when `is_cancelled`.
    pub fn take(&mut self, is_cancelled: &dyn Fn() -> bool) -> Result<Turn, RigError> {
        let mut turn = Turn { files: vec![], follows_own: true };
        for file in &mut self.files {
            let taken = file.take(self.timeout, is_cancelled).map_err(|error| file.unusable(&error))??;
            turn.follows_own &= read_note(&taken).ok().is_some_and(|note| Some(note) == self.note);
            turn.files.push(taken);
        }
        self.renew(&mut turn).map(|()| turn)
    }

    /// Shows those who wait that another case begins under this turn.
    pub fn renew(&mut self, turn: &mut Turn) -> Result<(), RigError> {
        static CASES: AtomicU64 = AtomicU64::new(0);
        let note = format!("process {}, case {}", std::process::id(), CASES.fetch_add(1, Ordering::Relaxed));
        let note = self.note.insert(format!("{note:NOTE_LENGTH$}"));
        for (own, file) in self.files.iter().zip(&mut turn.files) {
            file.rewind().and_then(|()| file.write_all(note.as_bytes())).map_err(|error| own.unusable(&error))?;
        }
        Ok(())
    }
}

impl LockFile {
    fn unusable(&self, error: &io::Error) -> RigError {
        RigError::own(format!("cannot use the lock {}: {error}", self.path.display()))
    }

    /// Gives the file, locked. The inner error says who keeps it.
    fn take(&mut self, timeout: Duration, is_cancelled: &dyn Fn() -> bool) -> io::Result<Result<File, RigError>> {
        let (lock, turnstile) = match &self.open {
            Some(files) => files,
            None => self.open.insert((open_shared(&self.path)?, open_shared(&self.path.with_extension("turnstile"))?)),
        };
        let (mut is_next, mut holder, mut since) = (false, String::new(), Instant::now());
        let refusal = loop {
            is_next = is_next || try_lock(turnstile)?;
            if is_next && try_lock(lock)? {
                break None;
            }
            let now_holding = read_note(lock)?;
            if now_holding != holder {
                (holder, since) = (now_holding, Instant::now());
            }
            if is_cancelled() || since.elapsed() >= timeout {
                let who = holder.split(',').next().filter(|who| !who.is_empty()).unwrap_or("another process");
                break Some(format!(
                    "the target is locked: {who} has held {} for {:.0?}",
                    self.path.display(),
                    since.elapsed()
                ));
            }
            std::thread::sleep(POLL);
        };
        if is_next {
            turnstile.unlock()?;
        }
        match refusal {
            Some(refusal) => Ok(Err(RigError::own(refusal))),
            None => lock.try_clone().map(Ok),
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        // Should this fail, the lock is freed when its file is closed.
        for file in self.files.iter().rev() {
            let _ = file.unlock();
        }
    }
}

/// The holder writes who it is into the file, always at this length, so that those who wait see the turns go by.
const NOTE_LENGTH: usize = 48;

fn read_note(mut file: &File) -> io::Result<String> {
    let mut note = vec![];
    file.rewind()?;
    // Some systems let nobody read a locked file.
    let _ = file.take(NOTE_LENGTH as u64).read_to_end(&mut note);
    Ok(String::from_utf8_lossy(&note).replace(char::is_control, " "))
}

fn try_lock(file: &File) -> io::Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

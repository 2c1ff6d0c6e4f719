//! Lets one case at a time use a target, across threads and processes.
//!
//! It uses the operating system's file locks, so the lock is freed if its holder dies. A second file is a *turnstile*,
//! which must be locked first. A waiting process holds the turnstile, so a long run cannot release the lock and take it
//! straight back.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use specline_element::RigError;

use crate::open_shared;

const POLL: Duration = Duration::from_millis(2);

/// A target's lock. It consists of this machine's file for the target's address, and any `lock` file in lab.toml.
pub struct Lock {
    files: Vec<LockFile>,
    timeout: Duration,
    /// The note that this lock last wrote into the files.
    note: Option<String>,
}

struct LockFile {
    path: PathBuf,
    /// The file itself and its turnstile, once opened.
    open: Option<(File, File)>,
}

/// Holds a [`Lock`] until it is dropped.
pub struct Turn {
    files: Vec<File>,
    /// Whether the same [`Lock`] also had the previous turn, so that nobody else has used the target in between.
    pub follows_own: bool,
}

impl Lock {
    pub(crate) fn new(paths: impl Iterator<Item = PathBuf>, timeout: Duration) -> Self {
        Self { files: paths.map(|path| LockFile { path, open: None }).collect(), timeout, note: None }
    }

    /// Waits for the lock. It gives up if a single case keeps the lock for the whole timeout, or if `is_cancelled`.
    pub fn take(&mut self, is_cancelled: &dyn Fn() -> bool) -> Result<Turn, RigError> {
        let mut turn = Turn { files: vec![], follows_own: true };
        for file in &mut self.files {
            let taken = file.take(self.timeout, is_cancelled).map_err(|error| file.unusable(&error))??;
            turn.follows_own &= read_note(&taken).ok().is_some_and(|note| Some(note) == self.note);
            turn.files.push(taken);
        }
        self.renew(&mut turn).map(|()| turn)
    }

    /// Writes a new note when another case starts in the same turn. That restarts the timeout of anyone who is waiting.
    pub fn renew(&mut self, turn: &mut Turn) -> Result<(), RigError> {
        static CASES: AtomicU64 = AtomicU64::new(0);
        let note = format!("process {}, case {}", std::process::id(), CASES.fetch_add(1, Ordering::Relaxed));
        let note = self.note.insert(format!("{note:NOTE_LENGTH$}"));
        for (lock_file, file) in self.files.iter().zip(&mut turn.files) {
            file.rewind().and_then(|()| file.write_all(note.as_bytes())).map_err(|error| lock_file.unusable(&error))?;
        }
        Ok(())
    }
}

impl LockFile {
    fn unusable(&self, error: &io::Error) -> RigError {
        RigError::own(format!("cannot use the lock {}: {error}", self.path.display()))
    }

    /// Locks the file and returns it. The inner error means that the wait was given up, and says who holds the lock.
    fn take(&mut self, timeout: Duration, is_cancelled: &dyn Fn() -> bool) -> io::Result<Result<File, RigError>> {
        let (lock, turnstile) = match &self.open {
            Some(files) => files,
            None => self.open.insert((open_shared(&self.path)?, open_shared(&self.path.with_extension("turnstile"))?)),
        };
        let mut has_turnstile = false;
        let mut holder = String::new();
        let mut since = Instant::now();
        let refusal = loop {
            has_turnstile = has_turnstile || try_lock(turnstile)?;
            if has_turnstile && try_lock(lock)? {
                break None;
            }
            let now_holding = read_note(lock)?;
            if now_holding != holder {
                holder = now_holding;
                since = Instant::now();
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
        if has_turnstile {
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

/// The holder writes a *note* into the file, with its process id and a count of cases. A waiting process sees progress
/// when the note changes. All notes have this length, so each one overwrites the last completely.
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

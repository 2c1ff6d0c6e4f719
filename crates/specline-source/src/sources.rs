//! Where text comes from: the disk, or buffers that stand in front of it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::{DirEntry, WalkDir};

use crate::{Diagnostic, Outcome, SourceFile, decode, paths};

/// A provider of files. The loader reads every plan, script, inventory and definition through one.
pub trait Sources: Send + Sync {
    /// The bytes of a file.
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + Send>>;

    /// Whether there is anything at `path`.
    fn exists(&self, path: &Path) -> bool;

    /// Whether there is a plain file at `path`. A pipe or a device does not count, because reading it might never end.
    fn is_file(&self, path: &Path) -> bool;

    /// Whether there is a folder at `path`.
    fn is_folder(&self, path: &Path) -> bool;

    /// The files anywhere under a folder, in the order of their names, without the hidden ones. An error stands for a
    /// part of the folder that could not be read.
    fn files_under(&self, folder: &Path) -> Vec<Outcome<PathBuf>>;

    /// The text of a file of any size, as a stream.
    fn stream(&self, path: &Path) -> Outcome<Box<dyn BufRead + Send>> {
        let bytes = self.open(path).map_err(|error| Diagnostic::unreadable(path, &error))?;
        Ok(Box::new(decode(bytes)))
    }

    /// The whole text of a file of at most [`MAX_FILE_BYTES`](crate::MAX_FILE_BYTES).
    fn read(&self, path: &Path) -> Outcome<Arc<SourceFile>> {
        SourceFile::from_stream(path, self.stream(path)?)
    }
}

/// The files as they are saved.
pub struct Disk;

impl Sources for Disk {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + Send>> {
        Ok(Box::new(File::open(path)?))
    }

    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }

    fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }

    fn is_folder(&self, path: &Path) -> bool {
        path.is_dir()
    }

    fn files_under(&self, folder: &Path) -> Vec<Outcome<PathBuf>> {
        let is_shown = |entry: &DirEntry| entry.depth() == 0 || !is_hidden(entry.file_name());
        let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown);
        let file = |entry: walkdir::Result<DirEntry>| match entry {
            Ok(entry) => entry.file_type().is_file().then(|| Ok(entry.into_path())),
            // A link that leads in a circle has no I/O error, and hides no file.
            Err(error) => Some(Err(Diagnostic::unreadable(error.path().unwrap_or(folder), error.io_error()?))),
        };
        entries.filter_map(file).collect()
    }
}

fn is_hidden(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// Texts that take the place of files, such as an editor's unsaved buffers. Every other file is read from the disk.
#[derive(Default)]
pub struct Buffers(BTreeMap<PathBuf, Arc<[u8]>>);

impl Buffers {
    /// From now on the file at `path` has this text. It need not be on the disk.
    pub fn insert(&mut self, path: &Path, text: &str) {
        self.0.insert(paths::real(path), text.as_bytes().into());
    }

    /// The buffers under a folder, by their paths from it.
    fn under(&self, folder: &Path) -> impl Iterator<Item = &Path> {
        let folder = paths::real(folder);
        let inside = self.0.keys().filter_map(move |path| path.strip_prefix(&folder).ok());
        inside.filter(|path| !path.as_os_str().is_empty())
    }
}

impl Sources for Buffers {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + Send>> {
        match self.0.get(&paths::real(path)) {
            Some(text) => Ok(Box::new(Cursor::new(Arc::clone(text)))),
            None => Disk.open(path),
        }
    }

    fn exists(&self, path: &Path) -> bool {
        self.is_file(path) || self.is_folder(path) || Disk.exists(path)
    }

    fn is_file(&self, path: &Path) -> bool {
        self.0.contains_key(&paths::real(path)) || Disk.is_file(path)
    }

    fn is_folder(&self, path: &Path) -> bool {
        self.under(path).next().is_some() || Disk.is_folder(path)
    }

    fn files_under(&self, folder: &Path) -> Vec<Outcome<PathBuf>> {
        let mut files = if Disk.exists(folder) { Disk.files_under(folder) } else { vec![] };
        let shown = self.under(folder).filter(|path| !path.iter().any(is_hidden));
        files.extend(shown.map(|path| folder.join(path)).filter(|path| !Disk.exists(path)).map(Ok));
        files.sort_by(|a, b| a.as_ref().ok().cmp(&b.as_ref().ok()));
        files
    }
}

//! Writes files safely. A file is written whole or not at all, and by default replaces neither a symbolic link nor a
//! file that the verb did not write.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use specline_source::decode_bytes;
use specline_source::paths::real;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::{Failure, restart};

/// How much of a file's start is searched for the mark of the verb that wrote it.
const OPENING_BYTES: u64 = 64 << 10;

/// Fails if writing to `path` would destroy a file of the user's, unless `force` is given. A verb calls this before any
/// slow work.
///
/// `is_own` gets the start of the file that is there, and says whether this verb wrote it.
pub fn check(path: &Path, force: bool, is_own: impl FnOnce(&str) -> bool) -> Result<(), Failure> {
    if is_stream(path) {
        return Ok(());
    }
    check_kind(path, force)?;
    let has_contents = path.metadata().is_ok_and(|file| file.len() > 0);
    if force || !has_contents || opening(path).is_ok_and(|opening| is_own(&opening)) {
        return Ok(());
    }
    Err(Failure::BadInput(format!(
        "{} is there already, and is left alone; write elsewhere, or add --force to replace it",
        path.display()
    )))
}

/// Fails unless `path` is a plain file or does not exist. `force` also permits a symbolic link.
pub fn check_kind(path: &Path, force: bool) -> Result<(), Failure> {
    let why = match path.symlink_metadata().map(|entry| entry.file_type()) {
        Ok(kind) if kind.is_symlink() && !force => "is a symbolic link, and is left alone unless you add --force",
        Ok(kind) if kind.is_dir() => "is a folder, where a file is to be written",
        Ok(kind) if !kind.is_file() && !kind.is_symlink() => "is a device or a pipe, where a file is to be written",
        _ => return Ok(()),
    };
    Err(Failure::BadInput(format!("{} {why}", path.display())))
}

/// Whether a path is a device, a pipe, or a stream that this process has open, such as `/dev/stdout`.
pub fn is_stream(path: &Path) -> bool {
    let is_open = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|own| path.starts_with(own));
    is_open || path.symlink_metadata().is_ok_and(|entry| !entry.is_file() && !entry.is_dir() && !entry.is_symlink())
}

fn opening(path: &Path) -> io::Result<String> {
    let mut bytes = vec![];
    File::open(path)?.take(OPENING_BYTES).read_to_end(&mut bytes)?;
    Ok(decode_bytes(&bytes))
}

/// Writes to a temporary file, and then renames that to `path`. A symbolic link at `path` is replaced, and the file
/// that it points to is kept. If `path` is a [stream](is_stream), it is written directly.
pub fn write<E: From<io::Error>>(
    path: &Path,
    content: impl FnOnce(&mut BufWriter<&File>) -> Result<(), E>,
) -> Result<(), E> {
    let fill = |file: &File| {
        let mut out = BufWriter::new(file);
        content(&mut out)?;
        Ok::<_, E>(out.flush()?)
    };
    restart::forbid();
    if is_stream(path) {
        // Standard output may be a log that the shell has opened with `>>`.
        return fill(&File::options().append(true).open(path)?);
    }
    let draft = crate::seal::temporary_beside(path)?;
    fill(draft.as_file())?;
    // Some file systems report a full disk only now.
    draft.as_file().sync_data()?;
    draft.persist(path).map_err(|refusal| refusal.error)?;
    Ok(())
}

/// Replaces the contents of a user's file, whole or not at all. The file keeps its permissions, and symbolic links to
/// it stay links.
pub fn amend(path: &Path, contents: &[u8]) -> io::Result<()> {
    let path = real(path);
    // Opening it finds out whether the user may change it.
    let permissions = File::options().append(true).open(&path)?.metadata()?.permissions();
    write(&path, |out| {
        out.get_ref().set_permissions(permissions)?;
        out.write_all(contents)
    })
}

/// Lists the plain files anywhere under a folder, relative to it. Symbolic links inside the folder are not followed.
pub fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.filter_map(move |entry| entry.path().strip_prefix(folder).ok().map(Path::to_owned))
}

/// A hidden folder in which files are written first. They move to the real folder only when all are complete.
pub struct StagingFolder {
    hidden: TempDir,
    folder: PathBuf,
}

impl StagingFolder {
    /// Makes a hidden folder for files that are to go into `folder`, which need not exist yet.
    pub fn new(folder: &Path) -> io::Result<Self> {
        restart::forbid();
        let existing = real(folder).ancestors().find(|above| above.is_dir()).map(Path::to_owned).unwrap_or_default();
        let hidden = tempfile::Builder::new().prefix(".specline-").tempdir_in(existing)?;
        Ok(Self { hidden, folder: folder.to_owned() })
    }

    /// The path of the hidden folder.
    pub fn path(&self) -> &Path {
        self.hidden.path()
    }

    /// The files written so far, relative to the hidden folder.
    pub fn names(&self) -> impl Iterator<Item = PathBuf> {
        files_in(self.path())
    }

    /// Moves every file into the real folder.
    pub fn commit(self) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        for name in self.names() {
            let place = self.folder.join(&name);
            if let Some(parent) = place.parent() {
                fs::create_dir_all(parent)?;
            }
            fs::rename(self.path().join(name), place)?;
        }
        Ok(())
    }
}

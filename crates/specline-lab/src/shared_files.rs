//! The files that all users of one machine share for an element. Their paths depend only on the element's address.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// The folder for the shared files. It survives a reboot, and does not depend on any user's settings.
pub(crate) fn folder() -> PathBuf {
    PathBuf::from(if cfg!(windows) { r"C:\ProgramData\specline" } else { "/var/tmp/specline" })
}

/// Opens a file that all users of the rack may write, making it and the [`folder`] if they are not there.
pub fn open_shared(path: &Path) -> io::Result<File> {
    if path.parent() == Some(&folder()) && !folder().is_dir() {
        std::fs::create_dir_all(folder())?;
        // This fails if another user's process has just made the folder. That process then sets the permissions.
        let _ = open_to_all(&folder(), 0o1777);
    }
    match File::options().read(true).write(true).create_new(true).open(path) {
        Ok(file) => open_to_all(path, 0o666).map(|()| file),
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        Err(_) if path.is_symlink() => Err(io::Error::other("it is a symbolic link")),
        Err(_) => File::options().read(true).write(true).open(path),
    }
}

#[cfg(unix)]
fn open_to_all(path: &Path, mode: u32) -> io::Result<()> {
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
fn open_to_all(_: &Path, _: u32) -> io::Result<()> {
    Ok(())
}

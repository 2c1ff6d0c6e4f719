//! Where the prompt keeps its history, and which lines stay out of it.

use std::path::PathBuf;

use specline_lab::{Route, Target};

/// A line that has one of these in any letter case is taken to hold a secret.
const SECRET_WORDS: [&str; 6] = ["password", "passwd", "passphrase", "secret", "credential", "authkey"];

/// The user's own file. `None` if there is no place for it, or a symbolic link is in its place.
pub(super) fn file() -> Option<PathBuf> {
    let state = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let folder = state.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("specline");
    std::fs::create_dir_all(&folder).ok()?;
    Some(folder.join("history")).filter(|path| !path.is_symlink())
}

/// Whether a line may go into the history. As in a shell, a space at its start keeps it out.
pub(super) fn may_keep(line: &str, target: Option<&Target>) -> bool {
    let has_own_secret = match target.map(|target| &target.route) {
        Some(Route::Cmip(_, profile)) => profile.credentials.appear_in(line),
        _ => false,
    };
    let in_small_letters = line.to_lowercase();
    let names_secret = SECRET_WORDS.iter().any(|word| in_small_letters.contains(word));
    !line.starts_with(' ') && !has_own_secret && !names_secret
}

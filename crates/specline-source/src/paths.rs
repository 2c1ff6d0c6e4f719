//! Paths that stay right when a lab's folder is moved, or is reached through a link.

use std::path::{Component, Path, PathBuf};

use itertools::Itertools;

/// Resolves a path, `name`, that is written in the file at `path`. Either kind of slash may separate its folders.
pub fn beside(path: &Path, name: &str) -> PathBuf {
    path.parent().unwrap_or(path).join(name.replace('\\', "/"))
}

/// Whether a file's name ends in this extension, in any letter case.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// The same path without needless `.` and `..`. A relative path stays relative.
pub fn tidy(path: &Path) -> PathBuf {
    if path.is_relative() {
        return relative(path, Path::new(".")).into();
    }
    if !path.components().contains(&Component::ParentDir) {
        return path.to_owned();
    }
    let plain = lexical(path);
    if real(&plain) == real(path) { plain } else { real(path) }
}

/// The relative path from `folder` to `path`, with forward slashes on every system.
pub fn relative(path: &Path, folder: &Path) -> String {
    // Prefer the path that keeps symbolic links as they are. It is wrong if one of its `..` goes up through a link.
    let plain = pathdiff::diff_paths(lexical(path), lexical(folder))
        .filter(|way| real(&lexical(&real(folder).join(way))) == real(path));
    let way = plain.or_else(|| pathdiff::diff_paths(real(path), real(folder))).unwrap_or_else(|| real(path));
    if way.as_os_str().is_empty() { ".".to_owned() } else { spelled(&way) }
}

/// The absolute path, with links kept as they are.
pub fn lexical(path: &Path) -> PathBuf {
    path_clean::clean(std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned()))
}

/// The path as Specline writes it in files and messages, with forward slashes on every system.
pub fn spelled(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// The absolute path with links followed, as far as it exists.
pub fn real(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    let existing =
        path.ancestors().find_map(|above| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?)));
    existing.map_or(path, path_clean::clean)
}

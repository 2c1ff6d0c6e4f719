//! Finds the files that a plan or script names, and writes paths that stay right when a lab's folder is moved.

use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use specline_case::script::{Uses, quote};
use specline_element::Inventory;
use specline_gdmo::{Definitions, Model, is_definition_file};
use specline_source::{Diagnostic, Outcome, Span, Topic};
use walkdir::WalkDir;

use crate::Failure;
use crate::cli::Home;

/// The extension of a file of behaviour rules.
pub(crate) const RULES: &str = "rules";

/// The files that a plan or script stands on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Files {
    pub definitions: Vec<PathBuf>,
    pub fixes: Vec<PathBuf>,
    pub inventory: Option<PathBuf>,
    pub rules: Vec<PathBuf>,
}

impl Files {
    /// What the file at `path` names. A script may also name files from the current folder, as a printed one does.
    pub(crate) fn of(path: &Path, uses: &Uses) -> Outcome<Self> {
        let find = |(name, span): &(String, Span)| {
            let (beside, here) = (beside(path, name), has_extension(path, "trig").then(|| PathBuf::from(name)));
            let missing = || {
                Diagnostic::error(Topic::File, span, format!("there is no {}", beside.display()))
                    .hint("a path is taken from the folder of the file that names it")
            };
            std::iter::once(beside.clone())
                .chain(here)
                .find(|path| path.exists())
                .map(|path| tidy(&path))
                .ok_or_else(missing)
        };
        let mut files = Self { fixes: uses.fixes.iter().map(find).collect::<Outcome<_>>()?, ..Self::default() };
        for used @ (_, span) in &uses.used {
            match find(used)? {
                rules if has_extension(&rules, RULES) => {
                    files.rules.extend(Some(rules).filter(|new| !files.rules.contains(new)))
                }
                second if has_extension(&second, Inventory::EXTENSION) && files.inventory.is_some() => {
                    return Err(Diagnostic::error(Topic::File, span, "a plan can use only one inventory"));
                }
                inventory if has_extension(&inventory, Inventory::EXTENSION) => files.inventory = Some(inventory),
                empty if empty.is_dir() && !under(&empty).any(|path| is_definition_file(&path)) => {
                    return Err(Diagnostic::error(
                        Topic::File,
                        span,
                        "this folder holds no .gdmo, .gdm, .asn or .asn1 file",
                    ));
                }
                definitions => files.definitions.push(definitions),
            }
        }
        if files.definitions.is_empty() {
            let default = beside(path, "../gdmo");
            if !default.is_dir() {
                let error = Diagnostic::in_file(
                    path,
                    format!("no `USE` names the definitions, and there is no {}", default.display()),
                );
                return Err(error.hint("begin with `USE \"folder\"`"));
            }
            files.definitions.push(tidy(&default));
        }
        Ok(files)
    }

    pub(crate) fn model(&self) -> Model {
        Definitions::read(&self.definitions, &self.fixes).resolve()
    }

    /// The `USE` and `FIX` lines that name them, with each path as `spell` gives it.
    pub(crate) fn header(&self, spell: impl Fn(&Path) -> String) -> String {
        let used = self.definitions.iter().chain(&self.inventory).chain(&self.rules).map(|path| ("USE", path));
        used.chain(self.fixes.iter().map(|path| ("FIX", path)))
            .map(|(keyword, path)| format!("{keyword} {}\n", quote(&spell(path))))
            .collect()
    }
}

/// The path that `name`, written in the file at `path`, means. Either kind of slash parts its folders.
pub(crate) fn beside(path: &Path, name: &str) -> PathBuf {
    path.parent().unwrap_or(path).join(name.replace('\\', "/"))
}

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// The files anywhere under a folder, in order, but for hidden ones.
pub(crate) fn under(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_shown =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown);
    entries.flatten().filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}

/// The files that are given, and the plans under the folders that are. With nothing given, those under `plans`.
pub(crate) fn plans_in(given: &[PathBuf], home: &Home) -> Result<Vec<PathBuf>, Failure> {
    let roots = if given.is_empty() { vec![home.join("plans")?] } else { given.to_vec() };
    let mut plans = vec![];
    for root in roots {
        if !root.is_dir() && !given.is_empty() {
            plans.push(root);
            continue;
        }
        let found = under(&root).filter(|path| has_extension(path, "plan")).collect_vec();
        if found.is_empty() {
            return Err(Failure::BadInput(format!("there is no plan in {}", root.display())));
        }
        plans.extend(found);
    }
    Ok(plans.into_iter().unique_by(|plan| real(plan)).collect())
}

/// The same place without detours, and still relative if it was.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    match path.is_absolute() {
        true if path.components().contains(&Component::ParentDir) => {
            Some(lexical(path)).filter(|plain| real(plain) == real(path)).unwrap_or_else(|| real(path))
        }
        true => path.to_owned(),
        false => relative(path, Path::new(".")).into(),
    }
}

/// The way to `path` from `folder`, with forward slashes on every system.
pub(crate) fn relative(path: &Path, folder: &Path) -> String {
    // A link in the lab's folder is kept as a link, unless going up through it would lead elsewhere.
    let plain = pathdiff::diff_paths(lexical(path), lexical(folder))
        .filter(|way| real(&lexical(&real(folder).join(way))) == real(path));
    let way = plain.or_else(|| pathdiff::diff_paths(real(path), real(folder))).unwrap_or_else(|| real(path));
    if way.as_os_str().is_empty() { ".".to_owned() } else { spelled(&way) }
}

/// The absolute path, with links kept as they are.
pub(crate) fn lexical(path: &Path) -> PathBuf {
    path_clean::clean(std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned()))
}

pub(crate) fn spelled(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// The absolute path with links followed, as far as it exists.
pub(crate) fn real(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    let existing =
        path.ancestors().find_map(|above| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?)));
    existing.map_or(path, |real| real.components().collect())
}

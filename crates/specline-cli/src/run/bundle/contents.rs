//! The list of a bundle's files, by which a later bundle knows what it may replace.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use itertools::Itertools;
use specline_command::Failure;
use specline_command::output::{self, StagingFolder};
use specline_source::paths::spelled;

const LIST: &str = "contents.txt";
const FIRST_LINE: &str = "The files of this bundle, each after its checksum. Written by Specline.";

/// The earlier bundle in a folder, if there is one.
pub(super) struct EarlierBundle<'f> {
    folder: &'f Path,
    force: bool,
    checksums: BTreeMap<PathBuf, String>,
}

impl<'f> EarlierBundle<'f> {
    pub(super) fn read(folder: &'f Path, force: bool) -> Self {
        let list = Some(folder.join(LIST)).filter(|list| list.is_file());
        let text = list.and_then(|list| fs::read_to_string(list).ok()).unwrap_or_default();
        let entries =
            text.strip_prefix(FIRST_LINE).unwrap_or_default().lines().filter_map(|line| line.split_once("  "));
        let checksums = entries.map(|(checksum, name)| (name.into(), checksum.into())).collect();
        Self { folder, force, checksums }
    }

    /// Fails if writing these files or the list would replace anything but the earlier bundle's unchanged files.
    pub(super) fn check(&self, names: impl Iterator<Item = PathBuf>) -> Result<(), Failure> {
        output::check(&self.folder.join(LIST), self.force, |opening| opening.starts_with(FIRST_LINE))?;
        for name in names {
            if let Some(link) = self.link_above(&name) {
                output::check_kind(&link, self.force)?;
            }
            output::check(&self.folder.join(&name), self.force, |_| self.is_unchanged(&name))?;
        }
        Ok(())
    }

    /// Moves a new bundle in. The earlier bundle's other files are removed, since they are about another case.
    pub(super) fn replace_with(self, staging: StagingFolder) -> Result<(), Failure> {
        let names = staging.names().collect_vec();
        self.check(names.iter().cloned())?;
        let replace = || {
            let line =
                |name: &PathBuf| checksum(&staging.path().join(name)).map(|sum| format!("{sum}  {}\n", spelled(name)));
            let lines: String = names.iter().map(line).try_collect()?;
            fs::write(staging.path().join(LIST), format!("{FIRST_LINE}\n{lines}"))?;
            let links = names.iter().filter_map(|name| self.link_above(name)).unique().collect_vec();
            for link in links {
                fs::remove_file(link)?;
            }
            staging.commit()?;
            // The folder is walked, and not the list, so a path in the list cannot remove a file outside the folder.
            let left_over =
                output::files_in(self.folder).filter(|name| !names.contains(name) && self.is_unchanged(name));
            for name in left_over.collect_vec() {
                fs::remove_file(self.folder.join(name))?;
            }
            Ok(())
        };
        replace().map_err(|error: io::Error| Failure::cannot_write(self.folder, &error))
    }

    fn is_unchanged(&self, name: &Path) -> bool {
        self.checksums.get(name).is_some_and(|listed| checksum(&self.folder.join(name)).is_ok_and(|own| own == *listed))
    }

    /// The outermost symbolic link inside the bundle through which a file of this name would be written.
    fn link_above(&self, name: &Path) -> Option<PathBuf> {
        let folders = name.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
        folders.map(|folder| self.folder.join(folder)).filter(|folder| folder.is_symlink()).last()
    }
}

fn checksum(path: &Path) -> io::Result<String> {
    Ok(format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&fs::read(path)?)))
}

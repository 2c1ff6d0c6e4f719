//! Finds where generated tests are to get the `specline` crate. It must be the same version that expands their plans.
//! So it is taken from wherever this command came from, and a registry is never assumed.

use std::env;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use specline_source::paths::{real, spelled};
use specline_source::{Disk, Sources};
use toml_edit::{DocumentMut, InlineTable, Value};

const CRATES_IO: [&str; 2] = ["https://github.com/rust-lang/crates.io-index", "sparse+https://index.crates.io/"];

/// Where Cargo can get the `specline` crate.
pub(super) enum CrateSource {
    Git {
        url: String,
        revision: Option<String>,
    },
    /// The crate's own folder.
    Path(PathBuf),
    /// The address of a registry's index.
    Registry(String),
}

impl CrateSource {
    /// The source that `cargo install` recorded beside its `bin` folder, or else the folder that this command was built
    /// in.
    pub(super) fn of_this_command() -> Option<Self> {
        let built_in = &Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("specline");
        // `.cargo-ok` marks a copy in Cargo's cache, which Cargo may remove at any time.
        let is_cached = || built_in.ancestors().any(|folder| folder.join(".cargo-ok").exists());
        Self::recorded().or_else(|| Self::in_checkout(built_in).filter(|_| !is_cached()))
    }

    /// The crate in `folder`, which may be a checkout of Specline or the crate's own folder.
    pub(super) fn in_checkout(folder: &Path) -> Option<Self> {
        let is_the_crate = |folder: &PathBuf| {
            read(&folder.join("Cargo.toml")).is_some_and(|manifest| {
                manifest.get("package").and_then(|package| package.get("name")?.as_str()) == Some("specline")
            })
        };
        [folder.join("crates/specline"), folder.to_owned()]
            .into_iter()
            .find(is_the_crate)
            .map(|own| Self::Path(real(&own)))
    }

    fn recorded() -> Option<Self> {
        let command = real(&env::current_exe().ok()?);
        let record = read(&command.parent()?.with_file_name(".crates.toml"))?;
        let own = concat!("specline ", env!("CARGO_PKG_VERSION"), " (");
        let id = record.get("v1")?.as_table()?.iter().find_map(|(id, _)| id.strip_prefix(own)?.strip_suffix(')'))?;
        match id.split_once('+')? {
            ("git", address) => {
                let (address, revision) = address.rsplit_once('#')?;
                // A query names the branch or tag that led to the revision.
                Some(Self::Git { url: address.split('?').next()?.into(), revision: Some(revision.into()) })
            }
            ("path", url) => {
                let path = url.strip_prefix(if cfg!(windows) { "file:///" } else { "file://" })?;
                Self::in_checkout(Path::new(&*percent_decode_str(path).decode_utf8().ok()?))
            }
            ("registry", index) => Some(Self::Registry(index.into())),
            ("sparse", _) => Some(Self::Registry(id.into())),
            _ => None,
        }
    }

    /// The value for `specline` in a manifest's table of dependencies.
    pub(super) fn dependency(&self) -> Value {
        let version = concat!("=", env!("CARGO_PKG_VERSION"));
        let mut table = InlineTable::new();
        match self {
            Self::Git { url, revision } => {
                table.insert("git", url.into());
                if let Some(revision) = revision {
                    table.insert("rev", revision.into());
                }
            }
            Self::Path(folder) => table.extend([("path", spelled(folder))]),
            Self::Registry(index) if CRATES_IO.contains(&&**index) => table.extend([("version", version)]),
            Self::Registry(index) => table.extend([("version", version), ("registry-index", index)]),
        }
        // The default feature is the command line, which the tests do not need.
        table.insert("default-features", false.into());
        table.into()
    }
}

fn read(path: &Path) -> Option<DocumentMut> {
    Disk.read(path).ok()?.text().parse().ok()
}

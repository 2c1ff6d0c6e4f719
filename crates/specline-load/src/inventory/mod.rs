//! Inventory files. Version 2 is written in the model's labels and in value notation:
//!
//! ```text
//! INVENTORY 2
//! OBJECT multiplexer /multiplexerId=1
//!     userLabel "desk"
//! OBJECT msiFp /multiplexerId=1/msiFpId=1..16
//!     PACKAGES loopbackPackage
//! ```
//!
//! docs/inventories.md describes it.

mod attribute;
mod entries;
mod fill;
mod name;
mod read;
mod write;

use std::io::BufRead;
use std::path::Path;

use specline_element::Inventory;
use specline_gdmo::Model;
use specline_source::Sources;

use self::entries::{Entries, Entry};
pub use self::write::write_inventory;
use crate::Problems;

const HEADER: &str = "INVENTORY 2";
/// The word after an object's name which says that nothing is to be filled in.
const EXACTLY: &str = "EXACTLY";

/// Reads an inventory of either version, and of any size. `model` gives the meaning of the labels in version 2.
pub fn read_inventory(sources: &dyn Sources, path: &Path, model: &Model) -> Result<Inventory, Problems> {
    let mut entries = Entries::new(path, sources.stream(path)?);
    let is_header = |text: &str| text.split("--").next().unwrap_or_default().split_whitespace().eq(HEADER.split(' '));
    if entries.next()?.is_some_and(|first| is_header(first.text)) {
        read::read(model, entries)
    } else {
        Ok(Inventory::read_version_1(sources, path)?)
    }
}

/// Whether a file is an inventory as `discover` writes one. Version 2 is not if any object relies on defaults.
pub fn is_discovered_inventory(sources: &dyn Sources, path: &Path) -> bool {
    let Ok(stream) = sources.stream(path) else { return false };
    let mut lines = stream.lines().map_while(Result::ok);
    match lines.next().as_deref().map(str::trim_end) {
        Some("INVENTORY 1") => true,
        Some(HEADER) => lines.all(|line| !Entry::of(&line).starts_with("OBJECT") || line.ends_with(EXACTLY)),
        _ => false,
    }
}

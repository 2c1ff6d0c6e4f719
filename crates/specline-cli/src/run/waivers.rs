//! waivers.toml: the known faults.

use std::path::Path;

use serde::Deserialize;
use specline_lab::read_settings;
use specline_run::Waiver;
use specline_source::{Disk, Outcome, Sources};

pub(crate) const FILE_NAME: &str = "waivers.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Contents {
    #[serde(default)]
    waiver: Vec<Waiver>,
}

/// Reads the waivers in the `named` file, or else in the waivers.toml beside `input` if there is one.
pub(crate) fn read(named: Option<&Path>, input: &Path) -> Outcome<Vec<Waiver>> {
    let beside = input.with_file_name(FILE_NAME);
    let Some(path) = named.or(beside.exists().then_some(&beside)) else { return Ok(vec![]) };
    Ok(read_settings::<Contents>(Disk.read(path)?)?.0.waiver)
}

//! `verify`

use super::Home;
use crate::Failure;

#[derive(clap::Args)]
#[command(hide = true)]
pub struct Verify {}

impl Verify {
    pub(super) fn run(self, _: &Home) -> Result<(), Failure> {
        Err(Failure::BadInput("`verify` is not built yet".into()))
    }
}

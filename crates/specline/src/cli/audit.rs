//! `audit`

use super::Home;
use crate::Failure;

#[derive(clap::Args)]
#[command(hide = true)]
pub struct Audit {}

impl Audit {
    pub(super) fn run(self, _: &Home) -> Result<(), Failure> {
        Err(Failure::BadInput("`audit` is not built yet".into()))
    }
}

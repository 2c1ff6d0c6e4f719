//! `rehearse`

use super::Home;
use crate::Failure;

#[derive(clap::Args)]
#[command(hide = true)]
pub struct Rehearse {}

impl Rehearse {
    pub(super) fn run(self, _: &Home) -> Result<(), Failure> {
        Err(Failure::BadInput("`rehearse` is not built yet".into()))
    }
}

//! `mutate`

use super::Home;
use crate::Failure;

#[derive(clap::Args)]
#[command(hide = true)]
pub struct Mutate {}

impl Mutate {
    pub(super) fn run(self, _: &Home) -> Result<(), Failure> {
        Err(Failure::BadInput("`mutate` is not built yet".into()))
    }
}

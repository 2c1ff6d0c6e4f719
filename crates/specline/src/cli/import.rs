//! `import`

use super::Home;
use crate::Failure;

#[derive(clap::Args)]
#[command(hide = true)]
pub struct Import {}

impl Import {
    pub(super) fn run(self, _: &Home) -> Result<(), Failure> {
        Err(Failure::BadInput("`import` is not built yet".into()))
    }
}

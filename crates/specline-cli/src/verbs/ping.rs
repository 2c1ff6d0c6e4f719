//! `ping`: connects to a target and leaves again, saying how far it got.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use specline_cmip::{Layer, Manager, ManagerProfile};
use specline_command::{Console, Failure, Home};
use specline_element::Element;
use specline_gdmo::Definitions;
use specline_lab::{Route, connection_error};
use specline_link::AdapterLink;
use specline_runtime::target;

/// Connects to a target, and says which layer refuses if one does
#[derive(clap::Args)]
#[command(after_help = "Example: specline ping desk")]
pub(crate) struct Ping {
    /// A name in plans/lab.toml, or cmip://host:port
    target: String,
    /// The file of targets [default: plans/lab.toml]
    #[arg(long, value_name = "FILE")]
    lab: Option<PathBuf>,
}

impl Ping {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        if self.target == target::SIMULATOR {
            return Console::print("the simulator is built in, and always answers");
        }
        let target = target::find(&self.target, self.lab.as_deref(), None, home)?;
        let start = Instant::now();
        Console::print(&target)?;
        match &target.route {
            Route::Cmip(address, profile) => {
                associate(address, &ManagerProfile { timeout: target.timeout, ..ManagerProfile::clone(profile) })?
            }
            Route::Adapter(address) => {
                AdapterLink::open(Arc::new(Definitions::default().resolve()), address, target.timeout)?.ping()?
            }
        }
        Console::print(format_args!("it answered in {} ms", start.elapsed().as_millis()))
    }
}

fn associate(address: &str, profile: &ManagerProfile) -> Result<(), Failure> {
    let outcome = Manager::connect(address, profile, None);
    let stopped_at = outcome.as_ref().map_or_else(|failure| failure.layer, |_| Layer::Rose);
    for layer in Layer::ALL.into_iter().filter(|&layer| layer < stopped_at) {
        Console::print(format_args!("  {layer:<13} ok"))?;
    }
    let mut manager = outcome.map_err(|failure| connection_error(address, &failure))?;
    let terms = manager.terms().clone();
    manager.close()?;
    Console::print(format_args!(
        "  {:<13} version {} in context {}, with {}",
        Layer::Cmip,
        terms.version,
        terms.context,
        terms.units
    ))
}

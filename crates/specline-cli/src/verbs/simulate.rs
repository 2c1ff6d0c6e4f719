//! `simulate`: serves the simulated element over CMIP.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use specline_cmip::{Policy, Server};
use specline_command::{Console, Failure, Home};
use specline_lab::Route;
use specline_runtime::debt_file::DebtFile;
use specline_runtime::target;

use crate::served;

/// The arguments of `simulate`.
#[derive(clap::Args)]
pub(crate) struct Simulate {
    /// Plans, scripts, and folders of plans. The element has the objects of them all [default: all in plans]
    plans: Vec<PathBuf>,
    /// host:port, or a port on loopback; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:10102")]
    listen: String,
    /// Holds every reply back so many milliseconds
    #[arg(long, value_name = "MS", default_value_t = 0)]
    delay: u32,
    /// A fault, such as "ignore SET connectionChoice"
    #[arg(long = "fault", value_name = "FAULT")]
    faults: Vec<String>,
    /// Asks managers to confirm event reports
    #[arg(long)]
    confirmed_events: bool,
    /// Demands the selectors, title and credentials of this target in lab.toml
    #[arg(long, value_name = "TARGET")]
    like: Option<String>,
    /// The file of targets [default: lab.toml beside the first plan, else plans/lab.toml]
    #[arg(long, value_name = "FILE", requires = "like")]
    lab: Option<PathBuf>,
}

impl Simulate {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        let plans = home.plans(&self.plans)?;
        let policy = self.policy(plans.first().map(PathBuf::as_path), home)?;
        let (simulator, input) = served::element(&plans, &self.faults)?;
        let policy = Policy { model: Some(Arc::clone(&input.model)), ..policy };
        let address = self.listen.parse::<u16>().map_or(self.listen, |port| format!("127.0.0.1:{port}"));
        let server = Server::bind(&address, policy).map_err(|error| match error.kind() {
            ErrorKind::InvalidInput => Failure::BadInput(format!("`{address}` is not host:port: {error}")),
            _ => Failure::Rig(format!("cannot listen on {address}: {error}")),
        })?;
        // This is a new element, so the debts of the last one at its address no longer apply.
        if let Err(failure) = DebtFile::forget_element_at(server.address()) {
            Console::say(format_args!("warning: {failure}"));
        }
        if !server.address().ip().is_loopback() {
            Console::say("warning: other machines can reach this simulator");
        }
        Console::print(format_args!(
            "serving {} objects at cmip://{}",
            simulator.inventory().objects.len(),
            server.address()
        ))?;
        server.serve(
            |title| simulator.connect_as(title),
            |peer, failure| Console::say(format_args!("{peer}: {failure}")),
        );
        Ok(())
    }

    fn policy(&self, plan: Option<&Path>, home: &Home) -> Result<Policy, Failure> {
        let open = Policy {
            delay: Duration::from_millis(self.delay.into()),
            confirmed_events: self.confirmed_events,
            ..Policy::default()
        };
        let Some(name) = &self.like else { return Ok(open) };
        match target::find(name, self.lab.as_deref(), plan, home)?.route {
            Route::Cmip(_, profile) => Ok(Policy { own: profile.called, credentials: profile.credentials, ..open }),
            Route::Adapter(_) => {
                Err(Failure::BadInput(format!("`{name}` is an adapter, and the simulator serves only CMIP")))
            }
        }
    }
}

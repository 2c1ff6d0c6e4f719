//! `ping`: connects to a target and leaves again, saying how far it got.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use specline_case::Case;
use specline_cmip::{Layer, Manager, ManagerProfile};
use specline_command::{Console, Failure, Home};
use specline_element::Element;
use specline_gdmo::Definitions;
use specline_lab::{Risks, Route, connection_error};
use specline_link::{AdapterAddress, AdapterLink, BareLink};
use specline_plan::HandLines;
use specline_runtime::target::{self, Destination, TargetChoice};

use crate::by_hand::sender::Sender;

/// Connects to a target, and says which layer refuses if one does
#[derive(clap::Args)]
#[command(after_help = "Example: specline ping desk")]
pub(crate) struct Ping {
    /// A name in plans/lab.toml, or an address such as cmip://host:port
    target: String,
    /// The file of targets [default: plans/lab.toml]
    #[arg(long, value_name = "FILE")]
    lab: Option<PathBuf>,
    /// Send this plan's probe, the line after ALIVE, to a device
    #[arg(long)]
    plan: Option<PathBuf>,
    /// Consent to sending the probe, with `value`
    #[arg(long, value_name = "KINDS", requires = "plan")]
    allow: Vec<Risks>,
}

impl Ping {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        if let Some(plan) = &self.plan {
            return self.send_probe(plan, home);
        }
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
            Route::Adapter(AdapterAddress::Tcp(address)) if target.is_bare_device() => {
                BareLink::tcp(address, 0, target.timeout)?;
                return Console::print("it accepts a connection; to see that it answers, give --plan with a probe");
            }
            Route::Adapter(_) if target.is_bare_device() => {
                return Err(Failure::BadInput(
                    "only a message can show that it answers; give --plan with a probe".into(),
                ));
            }
            Route::Adapter(address) => {
                AdapterLink::open(Arc::new(Definitions::default().resolve()), address, target.timeout)?.ping()?
            }
        }
        Console::print(format_args!("it answered in {} ms", start.elapsed().as_millis()))
    }

    /// Sends the probe of the first test that has one.
    fn send_probe(&self, plan: &Path, home: &Home) -> Result<(), Failure> {
        let input = specline_command::load(plan)?;
        let test = input.with_cases(|cases| {
            let tests = cases.sizes()?;
            Ok::<_, Failure>(tests.into_iter().map(|(test, _)| test).find(|test| test.probe.is_some()))
        })?;
        let case = test.and_then(|test| Some(Case { steps: vec![test.probe.clone()?.step], test }));
        let case =
            case.ok_or_else(|| Failure::BadInput(format!("{} has no probe: no `ALIVE` line", plan.display())))?;
        let choice = TargetChoice {
            target: Some(self.target.clone()),
            allow: self.allow.clone(),
            lab: self.lab.clone(),
            ..TargetChoice::default()
        };
        let destination = Destination::choose(&choice, &input, home)?;
        let mut sender = Sender::new(&input, &destination, false)?;
        let outcome = sender.send_lines(&HandLines { cases: vec![case], ..HandLines::default() });
        sender.close();
        match outcome {
            Ok(()) => Console::print(format_args!("{destination} answers the probe")),
            Err(Failure::Failed(why)) => Err(Failure::Rig(why)),
            Err(failure) => Err(failure),
        }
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

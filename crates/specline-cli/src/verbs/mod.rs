//! The verbs, a file to each. `expand` and `count` are in `specline-expand`.

mod audit;
mod check;
mod completions;
mod conform;
mod coverage;
mod decode;
mod diff;
mod discover;
mod draft;
mod export;
mod import;
mod init;
mod mutate;
pub(crate) mod options;
mod ping;
mod rehearse;
mod report;
mod restore;
mod run;
mod send;
mod show;
mod simulate;
mod verify;
mod walk;
mod watch;

use clap::Subcommand;
use specline_command::{Failure, Home, restart};
use specline_expand::{Count, Expand};

/// What to do.
#[derive(Subcommand)]
pub(crate) enum Verb {
    Init(init::Init),
    Check(check::Check),
    Show(show::Show),
    Decode(decode::Decode),
    Draft(draft::Draft),
    Count(Count),
    Expand(Expand),
    Run(Box<run::Run>),
    Restore(restore::Restore),
    Report(report::Report),
    Diff(diff::Diff),
    Coverage(coverage::Coverage),
    Import(import::Import),
    Export(export::Export),
    Audit(audit::Audit),
    Conform(conform::Conform),
    Mutate(mutate::Mutate),
    Rehearse(rehearse::Rehearse),
    Verify(verify::Verify),
    /// Serves the simulated element over CMIP, with the objects that plans name
    #[command(after_help = r#"Example: specline simulate plans/msi.plan --fault "ignore SET connectionChoice""#)]
    Simulate(simulate::Simulate),
    Ping(ping::Ping),
    Send(send::SendLines),
    Watch(watch::Watch),
    Discover(discover::Discover),
    Completions(completions::Completions),
}

impl Verb {
    pub(crate) fn run(self, home: &Home) -> Result<(), Failure> {
        if self.may_restart() {
            restart::allow();
        } else {
            restart::forbid();
        }
        match self {
            Self::Init(verb) => verb.run(home),
            Self::Check(verb) => verb.run(home),
            Self::Show(verb) => verb.run(home),
            Self::Decode(verb) => verb.run(home),
            Self::Draft(verb) => verb.run(home),
            Self::Count(verb) => verb.run(),
            Self::Expand(verb) => verb.run(home),
            Self::Run(verb) => verb.run(home),
            Self::Restore(verb) => verb.run(home),
            Self::Report(verb) => verb.run(home),
            Self::Diff(verb) => verb.run(home),
            Self::Coverage(verb) => verb.run(home),
            Self::Simulate(verb) => verb.run(home),
            Self::Ping(verb) => verb.run(home),
            Self::Send(verb) => verb.run(home),
            Self::Watch(verb) => verb.run(home),
            Self::Import(verb) => verb.run(home),
            Self::Export(verb) => verb.run(home),
            Self::Audit(verb) => verb.run(home),
            Self::Conform(verb) => verb.run(home),
            Self::Mutate(verb) => verb.run(),
            Self::Rehearse(verb) => verb.run(home),
            Self::Verify(verb) => verb.run(),
            Self::Discover(verb) => verb.run(home),
            Self::Completions(verb) => verb.run(),
        }
    }

    /// Whether the verb may be large enough to gain from a [`restart`]. Of these verbs only `run` and `conform` reach
    /// an element, and they decide before they do.
    fn may_restart(&self) -> bool {
        matches!(
            self,
            Self::Audit(_)
                | Self::Check(_)
                | Self::Conform(_)
                | Self::Count(_)
                | Self::Coverage(_)
                | Self::Decode(_)
                | Self::Diff(_)
                | Self::Expand(_)
                | Self::Export(_)
                | Self::Import(_)
                | Self::Mutate(_)
                | Self::Rehearse(_)
                | Self::Report(_)
                | Self::Run(_)
                | Self::Show(_)
                | Self::Verify(_)
        )
    }
}

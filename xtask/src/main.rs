//! `cargo xtask <verb>`: Specline's command line on this workspace, from any folder in it; and its chores.

mod bench;

use std::path::PathBuf;
use std::process::ExitCode;

use cargo_metadata::{Metadata, MetadataCommand};
use clap::Parser;
use specline::Failure;
use specline::cli::{Home, Verb};

/// Specline's command line on this workspace, and its chores.
#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Task {
    #[command(flatten)]
    Specline(Box<Verb>),
    Bench(bench::Bench),
}

fn main() -> anyhow::Result<ExitCode> {
    match Task::parse() {
        Task::Specline(verb) => Ok(verb.run(&Home { folder: root })),
        Task::Bench(bench) => {
            let workspace = workspace()?;
            bench
                .run(workspace.workspace_root.as_ref(), workspace.target_directory.as_ref())
                .map(|()| ExitCode::SUCCESS)
        }
    }
}

fn root() -> Result<PathBuf, Failure> {
    let root = workspace().map(|workspace| workspace.workspace_root.into());
    root.map_err(|error| Failure::BadInput(format!("cannot find the workspace: {error}")))
}

fn workspace() -> cargo_metadata::Result<Metadata> {
    MetadataCommand::new().no_deps().exec()
}

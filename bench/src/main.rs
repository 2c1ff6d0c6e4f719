//! `cargo xtask bench`: times the installed command beside its peers, one after the other on one core.
//!
//! A job whose peer or input is missing says so, and the others still run.

mod compile;
mod conform;
mod cover;
mod decode;
mod encodings;
mod expand;
mod export;
mod load;
mod releases;
mod requests;
mod run;
mod served;
mod tap_files;
mod verbs;
mod verify;
mod wire;
mod workload;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use wait4::Wait4;
use xshell::{Cmd, Shell, cmd};

/// Times Specline beside its peers
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
struct Bench {
    /// The jobs to run [default: all]
    jobs: Vec<Job>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Job {
    /// Printing and counting cases, beside Erlang's encoder
    Expand,
    /// Printing PER and OER, beside rasn and Erlang
    Encodings,
    /// Compiling the tests of a small plan and of a large one
    Compile,
    /// Reading definitions, beside asn1c and Erlang
    Load,
    /// Decoding TAP3 files to JSON, beside asn1c, Erlang and rasn
    Decode,
    /// Comparing two editions of definitions, beside reading them
    Releases,
    /// Covering suites, beside PICT
    Cover,
    /// Running cases with journal and reports, beside Robot Framework
    Run,
    /// The requests that a case sends
    Requests,
    /// Going through a million states, beside Spin
    Verify,
    /// Every verb through both commands, at three sizes
    Verbs,
    /// The first build, and the first `cargo test`
    Cold,
    /// CMIP over loopback, beside bare TCP
    Wire,
    /// Exporting through a template, beside Jinja2
    Export,
    /// Checking an inventory against its model, beside loading it
    Conform,
}

/// What every job has.
struct Bed {
    /// In a scratch folder.
    shell: Shell,
    workspace: PathBuf,
    specline: PathBuf,
}

fn main() -> Result<()> {
    // xtask gives `--xtask PROFILE ROOT bench` before the user's arguments.
    let mut arguments = std::env::args_os().skip(3);
    let workspace = PathBuf::from(arguments.next().context("run this as `cargo xtask bench`")?);
    let program = std::env::current_exe()?;
    let target = program.ancestors().nth(2).context("this program is in no target folder")?;
    Bench::parse_from(arguments).run(&workspace, target)
}

impl Bench {
    fn run(self, workspace: &Path, target: &Path) -> Result<()> {
        let shell = Shell::new()?;
        cmd!(shell, "cargo build --release --package specline --manifest-path {workspace}/Cargo.toml").quiet().run()?;
        let bed = Bed { shell, workspace: workspace.to_owned(), specline: target.join("release/specline") };
        for job in if self.jobs.is_empty() { Job::value_variants() } else { &self.jobs } {
            let scratch = tempfile::tempdir()?;
            let _inside = bed.shell.push_dir(scratch.path());
            match job {
                Job::Expand => expand::run(&bed),
                Job::Encodings => encodings::run(&bed, target),
                Job::Compile => compile::run(&bed, target),
                Job::Load => load::run(&bed),
                Job::Decode => decode::run(&bed, target),
                Job::Releases => releases::run(&bed),
                Job::Cover => cover::run(&bed),
                Job::Run => run::run(&bed),
                Job::Requests => requests::run(&bed),
                Job::Verify => verify::run(&bed),
                Job::Verbs => verbs::run(&bed),
                Job::Cold => compile::cold(&bed),
                Job::Wire => wire::run(&bed),
                Job::Export => export::run(&bed),
                Job::Conform => conform::run(&bed),
            }?;
        }
        Ok(())
    }
}

impl Bed {
    fn specline(&self) -> Cmd<'_> {
        self.shell.cmd(&self.specline)
    }

    /// A path in the example lab.
    fn example(&self, path: &str) -> PathBuf {
        self.workspace.join("crates/specline-cli/example").join(path)
    }

    /// A folder of the material that lies beside the workspace, or a line that says it does not.
    fn shared(&self, path: &str) -> Option<PathBuf> {
        let found = self.workspace.join("../shared").join(path).canonicalize().ok();
        found.or_else(|| skipped(&format!("../shared/{path} is not there")))
    }

    fn has(&self, program: &str) -> bool {
        let folders = std::env::var_os("PATH").unwrap_or_default();
        std::env::split_paths(&folders).any(|folder| folder.join(program).is_file())
            || skipped(&format!("{program} is not installed")).unwrap_or(false)
    }
}

fn skipped<T>(why: &str) -> Option<T> {
    println!("  skipped: {why}");
    None
}

/// What one run of a command took.
#[derive(Clone, Copy)]
struct Cost {
    /// User and system time together.
    cpu_seconds: f64,
    peak_megabytes: f64,
}

impl From<wait4::ResourceUsage> for Cost {
    fn from(usage: wait4::ResourceUsage) -> Self {
        Self { cpu_seconds: (usage.utime + usage.stime).as_secs_f64(), peak_megabytes: usage.maxrss as f64 / 1e6 }
    }
}

impl std::fmt::Display for Cost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:9.1} ms {:7.1} MB", self.cpu_seconds * 1000.0, self.peak_megabytes)
    }
}

/// The quickest of some runs, with all output thrown away. Each must end with one of `statuses`.
fn measure(command: Cmd<'_>, runs: usize, statuses: &[i32]) -> Result<Cost> {
    let mut command = Command::from(command);
    let mut once = || {
        let ended = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.wait4()?;
        ensure!(
            ended.status.code().is_some_and(|code| statuses.contains(&code)),
            "{command:?} ended with {}",
            ended.status
        );
        Ok(Cost::from(ended.rusage))
    };
    let costs = (0..runs).map(|_| once()).collect::<Result<Vec<_>>>()?;
    costs.into_iter().min_by(|a, b| a.cpu_seconds.total_cmp(&b.cpu_seconds)).context("no run")
}

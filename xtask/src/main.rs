//! `cargo xtask <verb>`: builds as much of Specline as the verb needs, and runs it on this workspace.
//!
//! | Verb | Program |
//! |---|---|
//! | any, once there is an optimised `specline` | that, brought up to date |
//! | `expand`, `count` | `specline-expand`, unoptimised |
//! | any other | `specline`, unoptimised |
//! | `bench` | `specline-bench`, optimised |
//!
//! `cargo test` shares the unoptimised build. A job that proves too large for it starts again with `--optimised`.

#[path = "../../crates/specline-command/src/process.rs"]
mod process;

use std::env;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

/// The exit status for a failure of the rig, which a failed build is.
const RIG_FAILURE: u8 = 3;

/// A program of the workspace. Its package has the same name.
struct Program {
    name: &'static str,
    is_optimised: bool,
}

const OPTIMISED: Program = Program { name: "specline", is_optimised: true };

fn main() -> ExitCode {
    let Err(error) = launch();
    eprintln!("error: {error}");
    ExitCode::from(RIG_FAILURE)
}

fn launch() -> io::Result<std::convert::Infallible> {
    // `cargo run` says where this package is now, which matters if the checkout was moved after the build.
    let own_folder = env::var_os("CARGO_MANIFEST_DIR").unwrap_or_else(|| env!("CARGO_MANIFEST_DIR").into());
    let root = Path::new(&own_folder).parent().unwrap_or(Path::new("."));
    let here = env::current_dir()?;
    let lab = if here.starts_with(root.canonicalize()?) { root } else { &here };
    let mut arguments = env::args_os().skip(1).peekable();
    let is_optimised = arguments.next_if_eq("--optimised").is_some() || OPTIMISED.path()?.exists();
    let program = match arguments.peek().and_then(|verb| verb.to_str()) {
        Some("bench") => Program { name: "specline-bench", is_optimised: true },
        _ if is_optimised => OPTIMISED,
        Some("expand" | "count") => Program { name: "specline-expand", is_optimised: false },
        _ => Program { name: "specline", is_optimised: false },
    };
    program.build(root)?;
    let mut command = Command::new(program.path()?);
    Err(process::replace(command.args(["--xtask", program.profile()]).arg(lab).args(arguments)))
}

impl Program {
    fn profile(&self) -> &'static str {
        if self.is_optimised { "release" } else { "dev" }
    }

    /// Where cargo puts it: in the target folder that holds this program.
    fn path(&self) -> io::Result<PathBuf> {
        let mut path = env::current_exe()?;
        path.pop();
        path.set_file_name(if self.is_optimised { "release" } else { "debug" });
        Ok(path.join(self.name).with_extension(env::consts::EXE_EXTENSION))
    }

    /// Brings it up to date. Cargo names each crate as it compiles it, and says nothing if there is nothing to do.
    fn build(&self, root: &Path) -> io::Result<()> {
        // With `--bin`, cargo gives each library the features that `cargo test` needs too, so it is compiled only once.
        // With `--package`, it gives those of `cargo install`.
        let selection = if self.is_optimised { "--package" } else { "--bin" };
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| OsString::from("cargo")))
            .args(["build", "--color", "never", "--profile", self.profile(), selection, self.name, "--manifest-path"])
            .arg(root.join("Cargo.toml"))
            .stdin(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()?;
        let log = BufReader::new(cargo.stderr.take().expect("it is piped"));
        for line in log.lines().map_while(Result::ok).filter(|line| !line.trim_start().starts_with("Finished")) {
            // The build goes on even if nobody reads this.
            let _ = writeln!(io::stderr(), "{line}");
        }
        if cargo.wait()?.success() {
            Ok(())
        } else {
            Err(io::Error::other(format!("{} could not be built", self.name)))
        }
    }
}

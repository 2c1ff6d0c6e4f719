//! `init`: a lab folder that works as it is. No file of the user's is ever replaced.

mod source;
mod workspace;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Parser;
use specline_command::{Console, Failure, Home};
use specline_expand::{Expand, write_index};
use specline_gdmo::is_definition_file;
use specline_source::paths::{has_extension, real, relative, tidy};
use specline_source::{Disk, Sources};

use source::CrateSource;
use workspace::Workspace;

const FIRST_PLAN: &str = "plans/msi.plan";
/// Each file's path in a lab, and its text.
const EXAMPLE: [(&str, &str); 5] = [
    ("gdmo/msi.asn", include_str!("../../../example/gdmo/msi.asn")),
    ("gdmo/msi.gdmo", include_str!("../../../example/gdmo/msi.gdmo")),
    (FIRST_PLAN, include_str!("../../../example/plans/msi.plan")),
    ("plans/protection.plan", include_str!("../../../example/plans/protection.plan")),
    ("plans/protection.rules", include_str!("../../../example/plans/protection.rules")),
];
const TARGETS: (&str, &str) = ("plans/lab.toml", include_str!("../../../example/plans/lab.toml"));

/// Makes a lab folder with a working example; in a Cargo workspace, also sets up `cargo test`
#[derive(clap::Args)]
#[command(after_help = "Example: specline init my-lab")]
pub(crate) struct Init {
    /// The folder, new or not [default: the current one]
    dir: Option<PathBuf>,
    /// Leave any Cargo workspace around it alone
    #[arg(long, conflicts_with_all = ["git", "path"])]
    no_cargo: bool,
    /// Have the tests take Specline from this repository [default: where this command was installed from]
    #[arg(long, value_name = "URL")]
    git: Option<String>,
    /// Have the tests take Specline from this checkout
    #[arg(long, value_name = "DIR", conflicts_with = "git")]
    path: Option<PathBuf>,
    /// Add the tests to a Cargo.toml even through a symbolic link
    #[arg(long, conflicts_with = "no_cargo")]
    force: bool,
}

impl Init {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        let lab = self.dir.clone().unwrap_or_else(|| home.join(""));
        if lab.exists() && !lab.is_dir() {
            return Err(Failure::BadInput(format!("{} is a file, not a folder", lab.display())));
        }
        // Every problem with the workspace is found before anything is written.
        let workspace = if self.no_cargo { None } else { Workspace::around(&lab, || self.source())? };
        if let Some(workspace) = &workspace {
            workspace.check_links(self.force)?;
        }
        let has_example = write_lab_files(&lab)?;
        if let Some(workspace) = &workspace {
            generate(&lab, home)?;
            workspace.save()?;
        }
        // `cargo xtask` takes its checkout for the lab, even from a folder inside it. So it must be given the paths.
        if home.is_checkout() && real(&lab) != real(&home.join(".")) {
            Console::say(next_step_through_xtask(&lab, has_example, workspace.is_some()));
            return Ok(());
        }
        let command = home.command();
        let next = match (has_example, workspace) {
            (true, Some(_)) => {
                format!("`cargo test` runs the example's cases; after changing a plan, run `{command} expand`")
            }
            (true, None) => format!("`{command} run {FIRST_PLAN}` runs the example on the simulator"),
            (false, _) => format!("`{command} draft CLASS --out plans/first.plan` starts a plan"),
        };
        let place = if tidy(&lab) == Path::new(".") { "Here".into() } else { format!("In {}", lab.display()) };
        Console::say(format_args!("{place}, {next}"));
        Ok(())
    }

    fn source(&self) -> Result<CrateSource, Failure> {
        match (&self.git, &self.path) {
            (Some(url), _) => Ok(CrateSource::Git { url: url.clone(), revision: None }),
            (_, Some(path)) => CrateSource::in_checkout(path)
                .ok_or_else(|| Failure::BadInput(format!("{} is no checkout of Specline", path.display()))),
            _ => CrateSource::of_this_command().ok_or_else(|| {
                Failure::BadInput(
                    "the tests need Specline's source, and this command cannot tell where it was installed from; \
                     add --git URL or --path DIR, or --no-cargo"
                        .into(),
                )
            }),
        }
    }
}

/// What to do next in a lab that is not the one of `cargo xtask`. The commands are for the current folder.
fn next_step_through_xtask(lab: &Path, has_example: bool, has_tests: bool) -> String {
    let path = |name: &str| {
        let path = relative(&lab.join(name), Path::new("."));
        shlex::try_quote(&path).map_or_else(|_| path.clone(), String::from)
    };
    match (has_example, has_tests) {
        (true, true) => format!(
            "In {}, `cargo test` runs the example's cases; after changing a plan, run \
             `cargo xtask expand {} --out {}` from here",
            lab.display(),
            path("plans"),
            path("generated")
        ),
        (true, false) => format!("Here, `cargo xtask run {}` runs the example on the simulator", path(FIRST_PLAN)),
        (false, _) => format!(
            "Here, `cargo xtask draft CLASS --use {} --out {}` starts a plan",
            path("gdmo"),
            path("plans/first.plan")
        ),
    }
}

/// Writes the lab's files, and returns whether the example is among them.
fn write_lab_files(lab: &Path) -> Result<bool, Failure> {
    // Beside a vendor's definitions, the example's labels could make those of a working plan ambiguous.
    let is_own =
        |path: PathBuf| is_definition_file(&Disk, &path) && !EXAMPLE.iter().any(|(name, _)| lab.join(name) == path);
    let has_example = !Disk.files_under(&lab.join("gdmo")).into_iter().flatten().any(is_own);
    if !has_example {
        Console::say("note: gdmo holds definitions already, so the example is left out");
    }
    for (name, text) in EXAMPLE.into_iter().filter(|_| has_example).chain([TARGETS]) {
        create(&lab.join(name), text.as_bytes())?;
    }
    Ok(has_example)
}

/// Makes sure that generated/mod.rs exists, so that the workspace's tests can include it.
fn generate(lab: &Path, home: &Home) -> Result<(), Failure> {
    #[derive(Parser)]
    struct Arguments {
        #[command(flatten)]
        expand: Expand,
    }
    let plans = tidy(&lab.join("plans"));
    let folder = tidy(&lab.join("generated"));
    let index = folder.join("mod.rs");
    if index.exists() {
        if specline_command::seal::is_sealed(&index) {
            return Ok(());
        }
        let message = format!("{} is not as `expand` writes it; move it, or add --no-cargo", index.display());
        return Err(Failure::BadInput(message));
    }
    if !Disk.files_under(&plans).into_iter().flatten().any(|path| has_extension(&path, "plan")) {
        return write_index(folder);
    }
    let mut out = OsStr::new("--out=").to_owned();
    out.push(&folder);
    Arguments::parse_from([OsStr::new("expand"), &out, OsStr::new("--"), plans.as_os_str()]).expand.run(home)
}

/// Creates a file, unless something already has its name.
fn create(path: &Path, contents: &[u8]) -> Result<(), Failure> {
    let cannot_write = |error| Failure::cannot_write(path, &error);
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).map_err(cannot_write)?;
    }
    let outcome = match File::create_new(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => "kept",
        file => {
            let written = file.map_err(cannot_write)?.write_all(contents);
            if let Err(error) = written {
                let _ = fs::remove_file(path);
                return Err(cannot_write(error));
            }
            "created"
        }
    };
    report(outcome, path);
    Ok(())
}

fn report(outcome: &str, path: &Path) {
    Console::say(format_args!("{outcome:>7} {}", relative(path, Path::new("."))));
}

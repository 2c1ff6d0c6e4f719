//! `draft`: a starter plan for a class.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use specline_gdmo::Class;
use specline_gdmo::grammar::label;
use specline_source::parse::whole;

use super::Home;
use super::options::{DefinitionOptions, argument};
use crate::Failure;
use crate::console::{Console, counted};
use crate::files::{real, relative, spelled};

/// Writes a commented starter plan for a class, which expands as it is
#[derive(Args)]
#[command(after_help = "Example: specline draft msiFp --out plans/first.plan")]
pub struct Draft {
    /// The class's label, or "document":label
    class: String,
    #[command(flatten)]
    definitions: DefinitionOptions,
    /// Write the plan to this new file, and not to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Draft {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        let files = self.definitions.files(home)?;
        let model = files.model();
        let class = model.find::<Class>(&whole(&argument(&self.class), label)?)?;
        model[class].head.registration.clone()?;
        // Where printed text will be saved is not known, so only absolute paths are sure to hold.
        let header = files.header(|path| {
            self.out.as_ref().map_or_else(|| spelled(&real(path)), |out| relative(path, out.parent().unwrap_or(out)))
        });
        let plan = format!("{header}\n{}", specline_plan::draft(&model, class)?);
        if model.problems.iter().any(|problem| problem.is_error() && plan.contains(&problem.message)) {
            Console::say("note: broken definitions keep some tests out; `check` shows where, and --fix mends them");
        }
        let Some(out) = self.out else { return Console::print(plan.trim_end()) };
        match File::create_new(&out).and_then(|mut file| file.write_all(plan.as_bytes())) {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {
                Err(Failure::BadInput(format!("{} is there already, and is left alone", out.display())))
            }
            written => written.map_err(|error| Failure::cannot_write(&out, &error)),
        }?;
        let count = |start: &str| plan.lines().filter(|line| line.starts_with(start)).count();
        let (ready, waiting) = (counted(count("TEST "), "test"), count("-- TEST "));
        Console::say(format_args!(
            "{}: {ready}, and {waiting} more commented out, each with its reason",
            out.display()
        ));
        Ok(())
    }
}

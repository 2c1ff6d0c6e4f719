//! `draft`: a starter plan for a class.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use specline_command::{Console, Failure, Home, counted, output};
use specline_element::ModifyOperator;
use specline_gdmo::grammar::label;
use specline_gdmo::{Class, Model};
use specline_source::Disk;
use specline_source::parse::whole;
use specline_source::paths::{real, relative, spelled};

use super::options::{DefinitionOptions, argument};

/// Writes a commented starter plan for a class, which expands as it is
#[derive(Args)]
#[command(after_help = "Example: specline draft msiFp --out plans/first.plan")]
pub(crate) struct Draft {
    /// The class's label, or "document":label
    class: String,
    #[command(flatten)]
    definitions: DefinitionOptions,
    /// Write the plan to this new file, and not to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace that file if it is there
    #[arg(long, requires = "out")]
    force: bool,
}

impl Draft {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        // A draft is meant to be edited, so an earlier draft is protected like any file of the user's.
        if let Some(out) = &self.out {
            output::check(out, self.force, |_| false)?;
        }
        let files = self.definitions.files(home)?;
        let model = files.model(&Disk);
        let class = model.find::<Class>(&whole(&argument(&self.class), label)?)?;
        model[class].head.registration.clone()?;
        // A printed plan may be saved anywhere, so it gets absolute paths.
        let header = files.header(|path| {
            let saved = self.out.as_ref().filter(|out| !output::is_stream(out));
            saved.map_or_else(|| spelled(&real(path)), |out| relative(path, out.parent().unwrap_or(out)))
        });
        let plan = format!("{header}\n{}", specline_plan::draft(&model, class)?);
        if model.problems.iter().any(|problem| problem.is_error() && plan.contains(&problem.message)) {
            Console::say("note: broken definitions keep some tests out; `check` shows where, and --fix mends them");
        }
        note_interruptions(&model, &model[class]);
        let Some(out) = self.out else { return Console::print(plan.trim_end()) };
        output::write(&out, |file| file.write_all(plan.as_bytes()))
            .map_err(|error| Failure::cannot_write(&out, &error))?;
        let count = |start: &str| plan.lines().filter(|line| line.starts_with(start)).count();
        let ready = counted(count("TEST "), "test");
        let waiting = count("-- TEST ");
        Console::say(format_args!(
            "{}: {ready}, and {waiting} more commented out, each with its reason",
            out.display()
        ));
        Ok(())
    }
}

fn note_interruptions(model: &Model, class: &Class) {
    let changeable =
        class.fields.iter().filter(|field| ModifyOperator::ALL.iter().any(|verb| verb.is_permitted(field.access)));
    let interrupting = changeable.filter(|field| specline_plan::interruption(model, field.attribute).is_some());
    let labels = interrupting.map(|field| model[field.attribute].head.name()).join(", ");
    if !labels.is_empty() {
        Console::say(format_args!(
            "note: changes to {labels} are commented out, because they can interrupt service or management"
        ));
    }
}

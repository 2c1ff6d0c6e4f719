//! `import`: plans from Use Case Map scenarios.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;
use specline_case::notation::duration;
use specline_command::seal::{Seal, StagedFile};
use specline_command::{Console, Failure, Home, counted, output};
use specline_source::parse::whole;
use specline_source::{Diagnostic, Dialect, MAX_FILE_BYTES, Phrase, SourceFile};

/// How many warnings are shown. A file may have one flaw many thousand times.
const MOST_WARNINGS: usize = 20;

/// Turns Use Case Map scenarios into plans, with skeleton definitions for their components
#[derive(clap::Args)]
#[command(after_help = "Example: specline import call.xml --out plans --timer 30s")]
pub(crate) struct Import {
    /// The scenarios, as XML
    file: PathBuf,
    /// The folder for the plans and their definitions [default: plans]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How long each timer runs, which scenarios do not say
    #[arg(long, value_name = "TIME", default_value = "5 s", value_parser = time)]
    timer: Duration,
    /// Replace files and symbolic links that are there already
    #[arg(long)]
    force: bool,
}

impl Import {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        let mut bytes = vec![];
        let read = File::open(&self.file).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
        read.map_err(|error| Diagnostic::unreadable(&self.file, &error))?;
        let imported = specline_import::import(&self.file, &bytes, self.timer)?;
        Console::problems(imported.warnings.iter().take(MOST_WARNINGS));
        if let Some(more @ 1..) = imported.warnings.len().checked_sub(MOST_WARNINGS) {
            Console::say(format_args!("and {} more", counted(more, "warning")));
        }

        let folder = self.out.unwrap_or_else(|| home.join("plans"));
        for (name, _) in &imported.files {
            output::check_kind(&folder.join(name), self.force)?;
        }
        let stage = |(name, text): &(String, String)| {
            let path = folder.join(name);
            StagedFile::new(path.clone(), false, |out| writeln!(out, "{}", text.trim_end()))
                .map_err(|error| Failure::cannot_write(&path, &error))
        };
        let files: Vec<StagedFile> = imported.files.iter().map(stage).try_collect()?;
        let taken = files.iter().filter(|file| file.found != Seal::Missing && !file.is_current());
        let taken = taken.map(|file| format!("\n  {}", file.path.display())).join("");
        if !taken.is_empty() && !self.force {
            return Err(Failure::BadInput(format!("nothing is written, since only --force replaces these:{taken}")));
        }
        let paths = files.iter().map(|file| file.path.display()).join("\n");
        files.into_iter().try_for_each(StagedFile::commit).map_err(|error| Failure::cannot_write(&folder, &error))?;
        let tests = counted(imported.tests, "test");
        let plans = counted(imported.files.len() - 1, "plan");
        Console::say(format_args!("{}: {tests} in {plans}", self.file.display()));
        Console::print(paths)
    }
}

fn time(text: &str) -> Result<Duration, String> {
    whole(&Phrase::lex(&SourceFile::new("", text), Dialect::Plan), duration).map_err(|problem| problem.message.clone())
}

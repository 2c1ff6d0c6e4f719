//! `export`: a plan's or script's cases, for the lab's other tools.

mod marks;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use clap::{ArgGroup, Args, ValueEnum};
use itertools::Itertools;
use specline_command::output::{self, StagingFolder};
use specline_command::seal::{Seal, StagedFile};
use specline_command::{Console, Failure, Home, counted, restart};
use specline_expand::{CaseOption, EncodingOption};
use specline_export::template::{ExportTemplate, TemplateInput};
use specline_export::ttcn3::{Ttcn3, Ttcn3File};
use specline_export::{CaseStream, ExportError};
use specline_lab::Lab;
use specline_load::LoadedInput;
use specline_source::paths::real;
use specline_source::{Diagnostic, decode_bytes};

/// An unoptimised build takes some seconds to export this many cases.
const MANY_CASES: u64 = 10_000;

/// Writes the cases of a plan or script as TTCN-3, CSV, HTML or Tcl, or through your own template
#[derive(Args)]
#[command(group(ArgGroup::new("how").required(true)))]
#[command(after_help = "Example: specline export plans/msi.plan --to ttcn3 --out ttcn3")]
pub(crate) struct Export {
    /// A plan, or a trigger script (.trig)
    #[arg(required_unless_present = "print_template")]
    input: Option<PathBuf>,
    /// The format
    #[arg(long, value_name = "FORMAT", group = "how")]
    to: Option<Format>,
    /// Your own template, in the language of Jinja
    #[arg(long, value_name = "FILE", group = "how")]
    template: Option<PathBuf>,
    /// The file or folder to write [default: standard output; ttcn3 and --each need a folder]
    #[arg(long, value_name = "PATH", required_if_eq("to", "ttcn3"))]
    out: Option<PathBuf>,
    /// Write a file for each case. NAME is a template for its name, such as '{{ case.id }}.tcl'
    #[arg(long, value_name = "NAME", requires = "out")]
    each: Option<Option<String>>,
    #[command(flatten)]
    cases: CaseOption,
    #[command(flatten)]
    encoding: EncodingOption,
    /// Give the template an option, over those under [export] in lab.toml
    #[arg(long = "option", value_name = "NAME=TEXT", value_parser = option)]
    options: Vec<(String, String)>,
    /// The file with those options [default: lab.toml beside the plan, or in plans]
    #[arg(long, value_name = "FILE")]
    lab: Option<PathBuf>,
    /// Replace symbolic links, files that export did not write, and TTCN-3 files that have been edited
    #[arg(long)]
    force: bool,
    /// Refuse a plan with more cases
    #[arg(long, value_name = "CASES", default_value_t = 10_000_000)]
    limit: u64,
    /// Print the bundled template for a format, to begin your own from
    #[arg(long, value_name = "FORMAT", group = "how", exclusive = true, value_parser = ["csv", "html", "tcl"])]
    print_template: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// Testcases, with the ASN.1 that they need
    Ttcn3,
    /// A row for each step
    Csv,
    /// A test specification, with sequence diagrams
    Html,
    /// A script for tclsh
    Tcl,
}

fn option(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("write NAME=TEXT")
}

impl Export {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        let Some(path) = &self.input else {
            let text = self.print_template.as_deref().and_then(ExportTemplate::bundled_text);
            return Console::print(text.unwrap_or_default().trim_end());
        };
        let template = match (&self.template, self.to) {
            (Some(file), _) => Some(ExportTemplate::read(file)?),
            (_, Some(Format::Csv)) => Some(ExportTemplate::bundled("csv")?),
            (_, Some(Format::Html)) => Some(ExportTemplate::bundled("html")?),
            (_, Some(Format::Tcl)) => Some(ExportTemplate::bundled("tcl")?),
            _ if self.each.is_some() || !self.options.is_empty() => {
                return Err(Failure::BadInput("--each and --option are for templates, and not for ttcn3".into()));
            }
            _ => None,
        };
        if let Some(file) = template.as_ref().and_then(|template| self.single_file(path, template)) {
            // What a user's template writes is known only once there are cases, so its file is checked again later.
            self.check_place(&file, |opening| self.template.is_some() || marks::is_bundled(opening))?;
        }
        let input = specline_command::load(path)?.with_encoding(self.encoding.encoding);
        input.with_cases(|cases| {
            let count = input.is_plan().then(|| cases.count()).transpose()?;
            if let Some(count) = count.filter(|&count| count > self.limit) {
                let way_out = "`count` says how to have fewer, and --limit raises the limit";
                let message = format!("{} has {count} cases, more than {}; {way_out}", path.display(), self.limit);
                return Err(Failure::BadInput(message));
            }
            restart::decide(count.map_or_else(|| restart::is_large_file(path), |count| count > MANY_CASES));
            let count = if self.cases.is_given() { Some(self.count_selected(&input, cases)?) } else { count };
            let selected = || -> CaseStream<'_> { Box::new(self.cases.select(&input.model, iterate(cases))) };
            let Some(template) = template else { return self.write_ttcn3(&input, selected()) };
            let options = self.options(path, home)?;
            let tests = input.is_plan().then(|| cases.sizes()).transpose()?;
            let encodings = tests.map(|tests| tests.iter().map(|(test, _)| test.encoding).collect());
            let model = Arc::clone(&input.model);
            let suite = TemplateInput { model, path, count, encodings, cases: &selected, options };
            self.render(template, &suite)
        })
    }

    /// How many cases `--case` selects. It fails if an id selects none.
    fn count_selected(&self, input: &LoadedInput, cases: &specline_load::Cases<'_>) -> Result<u64, Failure> {
        let (count, unseen) = self.cases.count(&input.model, iterate(cases))?;
        unseen.check()?;
        Console::say(format_args!("note: --case selects {count} of {}", counted(cases.count()?, "case")));
        Ok(count)
    }

    fn options(&self, input: &Path, home: &Home) -> Result<toml::Table, Failure> {
        let file = match (&self.lab, input.with_file_name(Lab::FILE_NAME)) {
            (Some(given), _) if !given.exists() => {
                return Err(Diagnostic::in_file(given, "there is no such file").into());
            }
            (Some(given), _) => given.clone(),
            (None, beside) if beside.exists() => beside,
            (None, _) => home.join("plans").join(Lab::FILE_NAME),
        };
        let given = self.options.iter().map(|(name, text)| (name.clone(), text.as_str().into()));
        Ok(Lab::read(&file)?.export.into_iter().chain(given).collect())
    }

    /// Writes all its files, or none.
    fn write_ttcn3(&self, input: &LoadedInput, cases: CaseStream<'_>) -> Result<(), Failure> {
        let folder = self.out.clone().unwrap_or_default();
        let source = input.path.file_name().unwrap_or_default();
        let mut export = Ttcn3::new(&input.model, &source.to_string_lossy(), cases).map_err(failure(&folder))?;
        for part in Ttcn3File::ALL {
            output::check_kind(&folder.join(export.file_name(part)), self.force)?;
        }
        let stage = |part| {
            let path = folder.join(export.file_name(part));
            StagedFile::new(path.clone(), false, |out| export.write(part, out))
                .map_err(|error| Failure::cannot_write(&path, &error))
        };
        let files: Vec<StagedFile> = Ttcn3File::ALL.into_iter().map(stage).try_collect()?;
        if let Some(edited) = files.iter().find(|file| file.found == Seal::Broken && !self.force) {
            let path = edited.path.display();
            return Err(Failure::BadInput(format!(
                "{path} has been edited, or is not Specline's; --force replaces it"
            )));
        }
        files.into_iter().try_for_each(StagedFile::commit).map_err(|error| Failure::cannot_write(&folder, &error))?;
        Console::say(format_args!("{} written to {}", counted(export.count, "testcase"), folder.display()));
        Ok(())
    }

    fn render(&self, mut template: ExportTemplate, suite: &TemplateInput<'_>) -> Result<(), Failure> {
        let Some(out) = &self.out else {
            return stream(&template, suite, Console::stdout()).map_err(|error| match error {
                ExportError::Input(problem) => problem.into(),
                ExportError::Output(error) => Failure::of_output(error),
            });
        };
        if let Some(name) = &self.each {
            let usual = format!("{{{{ case.number }}}}-{{{{ case.id }}}}.{}", template.extension());
            return self.write_each(&mut template, suite, name.as_ref().unwrap_or(&usual), out);
        }
        let path = self.single_file(suite.path, &template).unwrap_or_else(|| out.clone());
        if self.template.is_some() && path.is_file() {
            let new = opening(&template, suite)?;
            self.check_place(&path, |old| marks::is_own(old, &new))?;
        }
        output::write(&path, |file| stream(&template, suite, file)).map_err(failure(&path))?;
        Console::say(format_args!("written to {}", path.display()));
        Ok(())
    }

    /// The file that gets all the cases, unless they go to standard output or to a file each.
    fn single_file(&self, input: &Path, template: &ExportTemplate) -> Option<PathBuf> {
        let out = self.out.as_ref().filter(|_| self.each.is_none())?;
        let is_folder = out.is_dir() || out.to_string_lossy().ends_with(std::path::is_separator);
        let name = Path::new(input.file_name().unwrap_or_default()).with_extension(template.extension());
        Some(if is_folder { out.join(name) } else { out.clone() })
    }

    fn check_place(&self, path: &Path, is_own: impl FnOnce(&str) -> bool) -> Result<(), Failure> {
        self.spare_inputs(path)?;
        output::check(path, self.force, is_own)
    }

    /// Fails if `path` is the plan, the script or the template.
    fn spare_inputs(&self, path: &Path) -> Result<(), Failure> {
        if path.exists() && self.input.iter().chain(&self.template).any(|input| real(input) == real(path)) {
            return Err(Failure::BadInput(format!("{} is an input, and would be overwritten", path.display())));
        }
        Ok(())
    }

    /// Writes all the files, or none.
    fn write_each(
        &self,
        template: &mut ExportTemplate,
        suite: &TemplateInput<'_>,
        name: &str,
        folder: &Path,
    ) -> Result<(), Failure> {
        let cannot_write = |error| Failure::cannot_write(folder, &error);
        let staging = StagingFolder::new(folder).map_err(cannot_write)?;
        let mut count = 0;
        let keep = |name: &str, text: &[u8]| {
            let refuse =
                |why| ExportError::from(Diagnostic::in_file("--each".as_ref(), format!("the name {name:?} {why}")));
            if !matches!(Path::new(name).components().exactly_one(), Ok(Component::Normal(_)))
                || name.contains(['/', '\\'])
            {
                return Err(refuse("is not a plain file name; the filter `identifier` makes one"));
            } else if self.spare_inputs(&folder.join(name)).is_err() {
                return Err(refuse("is that of an input"));
            }
            let is_own = |old: &str| marks::is_own(old, &decode_bytes(text));
            output::check(&folder.join(name), self.force, is_own)
                .map_err(|refusal| Diagnostic::in_file("--each".as_ref(), refusal.to_string()))?;
            count += 1;
            match File::create_new(staging.path().join(name)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    Err(refuse("is given to two cases; add `{{ case.number }}`"))
                }
                file => Ok(file?.write_all(text)?),
            }
        };
        template.render_each(suite, name, keep).map_err(failure(folder))?;
        staging.commit().map_err(cannot_write)?;
        Console::say(format_args!("{} written to {}", counted(count, "file"), folder.display()));
        Ok(())
    }
}

/// One pass through the cases. A failure to begin it is its only item.
fn iterate<'c>(cases: &'c specline_load::Cases<'_>) -> CaseStream<'c> {
    cases.iter().unwrap_or_else(|problem| Box::new(std::iter::once(Err(problem))))
}

fn failure(path: &Path) -> impl Fn(ExportError) -> Failure {
    move |error| match error {
        ExportError::Input(problem) => problem.into(),
        ExportError::Output(error) => Failure::cannot_write(path, &error),
    }
}

/// Renders a template through a buffer. If the template fails, what is still in the buffer is not written.
fn stream(template: &ExportTemplate, suite: &TemplateInput<'_>, out: impl Write + Send) -> Result<(), ExportError> {
    let mut out = BufWriter::with_capacity(1 << 18, out);
    let written = template.render(suite, &mut out).and_then(|()| Ok(out.flush()?));
    drop(out.into_parts());
    written
}

/// The start of what a template writes.
fn opening(template: &ExportTemplate, suite: &TemplateInput<'_>) -> Result<String, Diagnostic> {
    let mut start = io::Cursor::new([0; 4096]);
    // An error in writing only means that the buffer is full.
    if let Err(ExportError::Input(problem)) = template.render(suite, &mut start) {
        return Err(problem);
    }
    Ok(decode_bytes(&start.get_ref()[..start.position() as usize]))
}

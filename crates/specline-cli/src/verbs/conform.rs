//! `conform`: whether an element implements its model, as far as reading its objects shows.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use specline_command::{Console, Failure, Home, counted, output, restart};
use specline_conform::{
    ConformanceFinding, ConformanceResult, ConformanceStatement, ElementReading, StatementHeading, conform, csv, page,
};
use specline_element::Inventory;
use specline_lab::{Discovery, LeftOut, Target};
use specline_load::Files;
use specline_report::printable;
use specline_runtime::{folder, target};
use specline_source::paths::has_extension;

use super::options::DefinitionOptions;
use super::walk::WalkOptions;

const PAGE: &str = "conformance.html";
const CSV: &str = "conformance.csv";
/// How many findings are printed.
const MOST_PRINTED: usize = 25;
/// How many classes are named for each.
const MOST_CLASSES: usize = 3;

/// Reads every object of an element, checks it against the model, and writes a conformance statement
#[derive(clap::Args)]
#[command(after_help = "Examples: specline conform desk\n          specline conform plans/desk.inventory --use vendor")]
pub(crate) struct Conform {
    /// A name in plans/lab.toml, cmip://host:port, or an inventory
    #[arg(value_name = "TARGET|INVENTORY")]
    element: String,
    #[command(flatten)]
    definitions: DefinitionOptions,
    /// Take the definitions from this plan
    #[arg(long, conflicts_with_all = ["used", "fixes"])]
    plan: Option<PathBuf>,
    #[command(flatten)]
    start: WalkOptions,
    /// The file of targets [default: lab.toml beside the plan, else plans/lab.toml]
    #[arg(long, value_name = "FILE")]
    lab: Option<PathBuf>,
    /// The folder for conformance.html and conformance.csv [default: conformance/<NAME>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace those files even if they are symbolic links, or conform did not write them
    #[arg(long)]
    force: bool,
    /// Print the whole statement as one JSON object
    #[arg(long)]
    json: bool,
}

impl Conform {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        let target = self.target(home)?;
        let name = match &target {
            Some(_) if self.element.contains(':') => "element".into(),
            Some(_) => self.element.clone(),
            None => Path::new(&self.element).file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        };
        restart::decide(target.is_none() && restart::is_large_file(self.element.as_ref()));
        let folder = self.out.clone().unwrap_or_else(|| home.join("conformance").join(name));
        if folder.exists() && !folder.is_dir() {
            return Err(Failure::BadInput(format!("{} is no folder, and --out names one", folder.display())));
        }
        output::check(&folder.join(PAGE), self.force, page::is_own)?;
        output::check(&folder.join(CSV), self.force, csv::is_own)?;
        let files = match &self.plan {
            Some(plan) => specline_command::load(plan)?.files,
            None => self.definitions.files(home)?,
        };
        let files = Files { rules: vec![], ..files };
        let statement = match &target {
            Some(target) => self.check_target(target, &files)?,
            None => self.check_inventory(files)?,
        };
        write(&folder.join(PAGE), |out| page::write(&statement, out))?;
        write(&folder.join(CSV), |out| csv::write(&statement, out))?;
        self.conclude(&statement, &folder)
    }

    /// The target that the user names, or `None` for an inventory.
    fn target(&self, home: &Home) -> Result<Option<Target>, Failure> {
        let path = Path::new(&self.element);
        if has_extension(path, Inventory::EXTENSION) {
            return Ok(None);
        }
        match target::find(&self.element, self.lab.as_deref(), self.plan.as_deref(), home) {
            Err(_) if path.is_file() => Ok(None),
            found => found.map(Some),
        }
    }

    fn check_target(&self, target: &Target, files: &Files) -> Result<ConformanceStatement, Failure> {
        let (model, _) = specline_command::loader().model(files).into_parts()?;
        let walk = self.start.resolve(&model)?;
        target.check(&model)?;
        let Discovery { inventory, refused, left_out, is_base_only } = walk.read(target, &model, || Ok(()))?;
        let mut unread = left_out.iter().map(|(name, why)| (name, explanation(*why))).collect_vec();
        if is_base_only {
            unread.push((&walk.base, "the element takes no scopes, so no object under this one was read"));
        }
        let reading = ElementReading { objects: &inventory.objects, refused: &refused, unread: &unread, is_live: true };
        Ok(conform(&model, &reading, heading(target.to_string(), files)))
    }

    fn check_inventory(&self, files: Files) -> Result<ConformanceStatement, Failure> {
        if self.start.is_given() {
            return Err(Failure::BadInput("--at and --on are for a target; an inventory is checked whole".into()));
        }
        let input = specline_command::loader().load_inventory(self.element.as_ref(), files)?;
        let Some(inventory) = input.inventory.filter(|inventory| !inventory.objects.is_empty()) else {
            return Err(Failure::BadInput(format!("{} holds no object", self.element)));
        };
        let reading = ElementReading { objects: &inventory.objects, ..ElementReading::default() };
        Ok(conform(&input.model, &reading, heading(self.element.clone(), &input.files)))
    }

    fn conclude(&self, statement: &ConformanceStatement, folder: &Path) -> Result<(), Failure> {
        let text = if self.json {
            serde_json::to_string(statement).map_err(|error| Failure::of_output(error.into()))?
        } else {
            printable(&summary(statement, folder))
        };
        // The result decides the exit status, whether or not anyone reads this.
        match Console::print(text) {
            Ok(()) | Err(Failure::OutputClosed) => {}
            Err(failure) => return Err(failure),
        }
        let element = printable(&self.element);
        match statement.result {
            ConformanceResult::Conforms => Ok(()),
            ConformanceResult::NotJudged => Err(Failure::Failed(format!(
                "no gap was found, but {element} could not be judged in full, so conformance is not shown"
            ))),
            ConformanceResult::Gap => {
                let gaps = statement.findings.iter().filter(|finding| finding.result == ConformanceResult::Gap);
                Err(Failure::Failed(format!("{element} does not conform: it has {}", counted(gaps.count(), "gap"))))
            }
        }
    }
}

fn heading(element: String, files: &Files) -> StatementHeading {
    let definitions = files.definitions.iter().chain(&files.fixes).map(|path| path.display().to_string());
    StatementHeading { element, definitions: definitions.collect(), time: folder::now() }
}

fn explanation(why: LeftOut) -> &'static str {
    match why {
        LeftOut::UnknownClass => "the element does not give the registered identifier of its class",
        LeftOut::LocalName => "its name has a local identifier that lab.toml does not map",
        LeftOut::LocalAttribute => "it has an attribute whose local identifier lab.toml does not map",
        LeftOut::SecondReply => "the element gave it twice, and only the first was checked",
    }
}

fn write(path: &Path, content: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result<(), Failure> {
    output::write(path, content).map_err(|error| Failure::cannot_write(path, &error))
}

/// The findings, the totals, and where the statement is.
fn summary(statement: &ConformanceStatement, folder: &Path) -> String {
    let mut text: String = statement.findings.iter().take(MOST_PRINTED).map(finding_text).collect();
    if let Some(more @ 1..) = statement.findings.len().checked_sub(MOST_PRINTED) {
        let _ = writeln!(text, "and {more} more, which the statement lists");
    }
    for limit in &statement.limits {
        let _ = writeln!(text, "note: {limit}");
    }
    let ConformanceStatement { objects, objects_with_gaps, objects_not_judged, .. } = *statement;
    let _ = writeln!(
        text,
        "{} of {}, {}: {} conforming, {objects_with_gaps} with a gap, {objects_not_judged} not judged",
        counted(objects, "object"),
        counted(statement.classes.len(), "class"),
        counted(statement.values, "value"),
        objects - objects_with_gaps - objects_not_judged,
    );
    if statement.result == ConformanceResult::Conforms {
        let _ = writeln!(text, "{} conforms, as far as reading shows", statement.heading.element);
    }
    text + &format!("statement: {} and {}", folder.join(PAGE).display(), folder.join(CSV).display())
}

fn finding_text(finding: &ConformanceFinding) -> String {
    let mut text =
        format!("{}: {}\n    {}", finding.result.word(), finding.message, counted(finding.objects, "object"));
    if !finding.classes.is_empty() {
        text += &format!(" of {}", finding.classes.iter().take(MOST_CLASSES).map(|own| &own.class).join(", "));
    }
    if let Some(more @ 1..) = finding.classes.len().checked_sub(MOST_CLASSES) {
        text += &format!(" and {more} more");
    }
    if let Some(example) = finding.examples.first() {
        text += if finding.objects == 1 { ": " } else { ", such as " };
        text += &example.object;
        if !example.detail.is_empty() {
            text += &format!("\n    {}", example.detail.replace('\n', " "));
        }
    }
    text + "\n"
}

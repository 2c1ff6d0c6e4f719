//! Exports cases through a MiniJinja template, either the user's or a bundled one. docs/export.md describes the data
//! that a template can use.

mod feed;
mod instruction;
mod quote;
mod step;
mod suite;
mod value;

use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use minijinja::{AutoEscape, Environment, ErrorKind, UndefinedBehavior, Value, context};
use specline_gdmo::Model;
use specline_source::{Diagnostic, Disk, Outcome, SourceFile, Sources, Topic};

use self::feed::{Feed, serve};
pub use self::quote::csv_field;
use self::suite::{FileCases, SuiteView};
use crate::{CaseStream, ExportError};

/// The version of the data and filters that a template can use. It goes up only if a field or filter is removed, or
/// changes its meaning.
pub const VERSION: u32 = 1;

/// The bundled templates, by the names under which another can extend them.
const BUNDLED: [(&str, &str); 3] = [
    ("specline.csv", include_str!("bundled/specline.csv")),
    ("specline.html", include_str!("bundled/specline.html")),
    ("specline.tcl", include_str!("bundled/specline.tcl")),
];

/// The name, in error messages, of the template that gives each case's file name.
const FILE_NAME: &str = "(command line)";

/// The cases to export, and what else a template can use.
pub struct TemplateInput<'s> {
    /// The definitions.
    pub model: Arc<Model>,
    /// The path of the plan or script.
    pub path: &'s Path,
    /// The number of cases, if that is known without reading them.
    pub count: Option<u64>,
    /// The encodings of its tests, if those are known without reading the cases.
    pub encodings: Option<std::collections::BTreeSet<specline_asn1::Encoding>>,
    /// Starts reading the cases from the beginning. It is called for each loop over them.
    pub cases: &'s dyn Fn() -> CaseStream<'s>,
    /// The user's own settings, which the template sees as `options`.
    pub options: toml::Table,
}

/// A template that has been read and found well formed.
pub struct ExportTemplate {
    environment: Environment<'static>,
    /// The name of the template's file.
    name: String,
    /// The folder of that file. The templates that it includes are looked up there.
    folder: PathBuf,
}

impl ExportTemplate {
    /// The text of the bundled template for files with this extension.
    pub fn bundled_text(extension: &str) -> Option<&'static str> {
        BUNDLED.iter().find(|(name, _)| output_extension(name) == Some(extension)).map(|(_, text)| *text)
    }

    /// The bundled template for files with this extension.
    pub fn bundled(extension: &str) -> Outcome<Self> {
        let name = format!("specline.{extension}");
        Self::new(name, PathBuf::new(), Self::bundled_text(extension).unwrap_or_default())
    }

    /// Reads the template in a file.
    pub fn read(path: &Path) -> Outcome<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self::new(name, path.parent().unwrap_or(path).to_owned(), read(path)?.text())
    }

    fn new(name: String, folder: PathBuf, text: &str) -> Outcome<Self> {
        let mut environment = Environment::new();
        environment.set_debug(true);
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_trim_blocks(true);
        environment.set_lstrip_blocks(true);
        environment.set_keep_trailing_newline(true);
        environment.set_auto_escape_callback(|name| match output_extension(name) {
            Some("html" | "htm" | "xml" | "svg") => AutoEscape::Html,
            _ => AutoEscape::None,
        });
        environment.set_formatter(quote::print);
        let beside = folder.clone();
        environment.set_loader(move |name| load(&beside, name));
        quote::add_filters(&mut environment);
        value::add_filters(&mut environment);
        let mut template = Self { environment, name, folder };
        template.add(template.name.clone(), text)?;
        Ok(template)
    }

    fn add(&mut self, name: String, text: &str) -> Outcome<()> {
        self.environment.add_template_owned(name, text.replace("\r\n", "\n")).map_err(|error| self.explain(&error))
    }

    /// The extension of the files that the template writes. It comes from the template's name: `cases.csv.j2` gives
    /// `csv`.
    pub fn extension(&self) -> &str {
        output_extension(&self.name).unwrap_or("txt")
    }

    /// Writes the whole suite.
    pub fn render(&self, suite: &TemplateInput<'_>, out: &mut (dyn Write + Send)) -> Result<(), ExportError> {
        serve(suite, |feed, view| self.write(&root(&view, FileCases::All(feed), None), out))
    }

    /// Renders the template once for each case, and passes the file's name and text to `keep`. `file_name` is itself a
    /// template, which gives that name.
    pub fn render_each(
        &mut self,
        suite: &TemplateInput<'_>,
        file_name: &str,
        mut keep: impl FnMut(&str, &[u8]) -> Result<(), ExportError> + Send,
    ) -> Result<(), ExportError> {
        self.add(FILE_NAME.into(), file_name)?;
        serve(suite, |feed: Feed, view| {
            let mut text = vec![];
            for case in feed.pass() {
                let context = root(&view, FileCases::One(Arc::clone(&case)), Some(Value::from_dyn_object(case)));
                let name = self.environment.get_template(FILE_NAME).and_then(|name| name.render(&context));
                text.clear();
                self.write(&context, &mut text)?;
                keep(&name.map_err(|error| self.explain(&error))?, &text)?;
            }
            Ok(())
        })
    }

    fn write(&self, context: &Value, out: &mut dyn Write) -> Result<(), ExportError> {
        let template = self.environment.get_template(&self.name);
        template.and_then(|template| template.render_captured_to(context, out).map(drop)).map_err(|error| match causes(
            &error,
        )
        .find_map(|cause| cause.downcast_ref::<std::io::Error>())
        {
            Some(cause) => ExportError::Output(std::io::Error::new(cause.kind(), cause.to_string())),
            None => ExportError::Input(self.explain(&error)),
        })
    }

    /// Turns an error of the template engine into a diagnostic, at the place of its innermost cause.
    fn explain(&self, outermost: &minijinja::Error) -> Diagnostic {
        let errors = causes(outermost).filter_map(|cause| cause.downcast_ref::<minijinja::Error>());
        let error = errors.filter(|error| error.line().is_some()).last().unwrap_or(outermost);
        let message =
            error.detail().map_or_else(|| error.kind().to_string(), |detail| format!("{}: {detail}", error.kind()));
        let name = error.name().unwrap_or(&self.name);
        let text = error.template_source().unwrap_or_default();
        let path = if name == FILE_NAME { name.into() } else { self.folder.join(name) };
        let line_start = || text.split_inclusive('\n').take(error.line().unwrap_or(1).max(1) - 1).map(str::len).sum();
        let range = error.range().filter(|range| text.get(range.clone()).is_some());
        let span = SourceFile::new(path, text).span(range.unwrap_or_else(|| line_start()..line_start()));
        let line = text[line_start()..].lines().next().unwrap_or_default();
        if message.ends_with("unexpected character") && !line.is_ascii() {
            let hint = "a tag cannot contain a word processor's quotes, dashes or no-break spaces; retype the tag";
            return Diagnostic::error(Topic::Syntax, &span, message).hint(hint);
        }
        if error.kind() != ErrorKind::UndefinedError {
            return Diagnostic::error(Topic::Syntax, &span, message);
        }
        let known = || suite::FIELDS.iter().chain(&step::FIELDS).copied();
        let words = span.text().split(|c: char| !c.is_alphanumeric() && c != '_');
        let unknown = words.rev().find(|word| !word.is_empty() && known().all(|field| field != *word));
        Diagnostic::error(Topic::Undefined, &span, message)
            .suggest(unknown.unwrap_or_default(), known())
            .hint("if the value may be missing, test it with `is defined`, or add `| default(...)`")
    }
}

fn causes(error: &minijinja::Error) -> impl Iterator<Item = &(dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source())
}

/// The top-level variables of a template.
fn root(info: &Arc<suite::SuiteInfo>, part: FileCases, case: Option<Value>) -> Value {
    let suite = Value::from_object(SuiteView { info: Arc::clone(info), part });
    context! { version => VERSION, options => info.options.clone(), suite, case => case.unwrap_or_default() }
}

fn output_extension(name: &str) -> Option<&str> {
    let name = [".j2", ".jinja", ".jinja2"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name);
    name.rsplit_once('.').map(|(_, extension)| extension)
}

/// Reads a template's file. A byte that is not UTF-8 is an error unless it is in a comment, because it would be copied
/// to the output.
fn read(path: &Path) -> Outcome<Arc<SourceFile>> {
    let file = Disk.read(path)?;
    let mut start = 0;
    for part in file.text().split_inclusive("#}") {
        if let Some(at) = part.split("{#").next().and_then(|text| text.find(char::REPLACEMENT_CHARACTER)) {
            let place = file.span(start + at..start + at + char::REPLACEMENT_CHARACTER.len_utf8());
            return Err(specline_source::parse::stray_character(&place));
        }
        start += part.len();
    }
    Ok(file)
}

/// Loads a template that another one includes or extends. It must be in `folder` or below it, or else be a bundled one.
fn load(folder: &Path, name: &str) -> Result<Option<String>, minijinja::Error> {
    let path = folder.join(name);
    if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) || !path.is_file() {
        return Ok(BUNDLED.iter().find(|(own, _)| *own == name).map(|(_, text)| text.replace("\r\n", "\n")));
    }
    let file = read(&path).map_err(|problem| minijinja::Error::new(ErrorKind::BadInclude, problem.message.clone()))?;
    Ok(Some(file.text().replace("\r\n", "\n")))
}

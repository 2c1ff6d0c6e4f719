//! Cases through a template of the user's, or one that is bundled. docs/export.md describes what a template sees.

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
use self::suite::{Part, SuiteView};
use crate::{Cases, Error};

/// The version of what a template sees. It goes up only if a field or filter is removed, or changes its meaning.
pub const VERSION: u32 = 1;

/// The bundled templates, by the names under which another can extend them.
const BUNDLED: [(&str, &str); 3] = [
    ("specline.csv", include_str!("bundled/specline.csv")),
    ("specline.html", include_str!("bundled/specline.html")),
    ("specline.tcl", include_str!("bundled/specline.tcl")),
];

/// What messages call the template that names a case's file.
const FILE_NAME: &str = "(command line)";

/// What is exported.
pub struct Suite<'s> {
    /// The definitions.
    pub model: Arc<Model>,
    /// The plan or script.
    pub path: &'s Path,
    /// How many cases it has, if that is known without reading them.
    pub count: Option<u64>,
    /// Begins a pass over them.
    pub cases: &'s dyn Fn() -> Cases<'s>,
    /// The user's own settings.
    pub options: toml::Table,
}

/// A template that has been read and found well formed.
pub struct Template {
    environment: Environment<'static>,
    /// Its file's name.
    name: String,
    /// Where it is, and so where those are that it includes.
    folder: PathBuf,
}

impl Template {
    /// The text of the bundled template for files with this extension.
    pub fn bundled_text(extension: &str) -> Option<&'static str> {
        BUNDLED.iter().find(|(name, _)| output_extension(name) == Some(extension)).map(|(_, text)| *text)
    }

    /// That template.
    pub fn bundled(extension: &str) -> Outcome<Self> {
        let name = format!("specline.{extension}");
        Self::new(name, PathBuf::new(), Self::bundled_text(extension).unwrap_or_default())
    }

    /// The template in a file.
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

    /// The extension of the files that it makes: that of its own name, before any `.j2` or `.jinja`.
    pub fn extension(&self) -> &str {
        output_extension(&self.name).unwrap_or("txt")
    }

    /// Writes the whole suite.
    pub fn render(&self, suite: &Suite<'_>, out: &mut (dyn Write + Send)) -> Result<(), Error> {
        serve(suite, |feed, view| self.write(&root(&view, Part::All(feed), None), out))
    }

    /// Hands `keep` the name and the text of a file for each case. `file_name` is a template too.
    pub fn render_each(
        &mut self,
        suite: &Suite<'_>,
        file_name: &str,
        mut keep: impl FnMut(&str, &[u8]) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        self.add(FILE_NAME.into(), file_name)?;
        serve(suite, |feed: Feed, view| {
            let mut text = vec![];
            feed.pass().try_for_each(|case| {
                let context = root(&view, Part::One(Arc::clone(&case)), Some(Value::from_dyn_object(case)));
                let name = self.environment.get_template(FILE_NAME).and_then(|name| name.render(&context));
                text.clear();
                self.write(&context, &mut text)?;
                keep(&name.map_err(|error| self.explain(&error))?, &text)
            })
        })
    }

    fn write(&self, context: &Value, out: &mut dyn Write) -> Result<(), Error> {
        let template = self.environment.get_template(&self.name);
        template.and_then(|template| template.render_captured_to(context, out).map(drop)).map_err(|error| {
            let cause = causes(&error).find_map(|cause| cause.downcast_ref::<std::io::Error>());
            cause.map_or_else(
                || self.explain(&error).into(),
                |cause| std::io::Error::new(cause.kind(), cause.to_string()).into(),
            )
        })
    }

    /// The innermost cause of an error, at its place.
    fn explain(&self, outermost: &minijinja::Error) -> Diagnostic {
        let errors = causes(outermost).filter_map(|cause| cause.downcast_ref::<minijinja::Error>());
        let error = errors.filter(|error| error.line().is_some()).last().unwrap_or(outermost);
        let message =
            error.detail().map_or_else(|| error.kind().to_string(), |detail| format!("{}: {detail}", error.kind()));
        let (name, text) = (error.name().unwrap_or(&self.name), error.template_source().unwrap_or_default());
        let path = if name == FILE_NAME { name.into() } else { self.folder.join(name) };
        let line_start = || text.split_inclusive('\n').take(error.line().unwrap_or(1).max(1) - 1).map(str::len).sum();
        let range = error.range().filter(|range| text.get(range.clone()).is_some());
        let span = SourceFile::new(path, text).span(range.unwrap_or_else(|| line_start()..line_start()));
        let line = text[line_start()..].lines().next().unwrap_or_default();
        if message.ends_with("unexpected character") && !line.is_ascii() {
            let hint = "a word processor's quotes, dashes and no-break spaces cannot stand in a tag; type it afresh";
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
            .hint("what may be missing needs `is defined`, or `| default(...)`")
    }
}

fn causes(error: &minijinja::Error) -> impl Iterator<Item = &(dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source())
}

fn root(about: &Arc<suite::About>, part: Part, case: Option<Value>) -> Value {
    let suite = Value::from_object(SuiteView { about: Arc::clone(about), part });
    context! { version => VERSION, options => about.options.clone(), suite, case => case.unwrap_or_default() }
}

fn output_extension(name: &str) -> Option<&str> {
    let name = [".j2", ".jinja", ".jinja2"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name);
    name.rsplit_once('.').map(|(_, extension)| extension)
}

/// A template's text is its output, so a byte that is not UTF-8 is harmless only in a comment.
fn read(path: &Path) -> Outcome<Arc<SourceFile>> {
    let (file, mut start) = (Disk.read(path)?, 0);
    for part in file.text().split_inclusive("#}") {
        if let Some(at) = part.split("{#").next().and_then(|text| text.find(char::REPLACEMENT_CHARACTER)) {
            let place = file.span(start + at..start + at + char::REPLACEMENT_CHARACTER.len_utf8());
            return Err(specline_source::parse::stray_character(&place));
        }
        start += part.len();
    }
    Ok(file)
}

/// A template that another names: one in its folder or under that, else a bundled one.
fn load(folder: &Path, name: &str) -> Result<Option<String>, minijinja::Error> {
    let path = folder.join(name);
    if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) || !path.is_file() {
        return Ok(BUNDLED.iter().find(|(own, _)| *own == name).map(|(_, text)| text.replace("\r\n", "\n")));
    }
    let file = read(&path).map_err(|problem| minijinja::Error::new(ErrorKind::BadInclude, problem.message.clone()))?;
    Ok(Some(file.text().replace("\r\n", "\n")))
}

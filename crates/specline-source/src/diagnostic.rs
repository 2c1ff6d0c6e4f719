//! The type that describes a problem in a user's file, in any of Specline's languages.

use std::fmt;
use std::io;
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use crate::{SourceFile, Span, listing, nearest};

/// A result whose failure can be shown to the user.
pub type Outcome<T> = Result<T, Diagnostic>;

/// How serious a problem is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// It stops any work that depends on the broken text.
    Error,
    /// It stops nothing, but is probably a mistake.
    Warning,
    /// Something that was decided for the user.
    Note,
}

/// The kind of a problem, by which long reports are grouped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    /// A file cannot be read or found.
    File,
    /// The text does not follow the grammar.
    Syntax,
    /// A module or document is not there.
    Missing,
    /// A name has no definition.
    Undefined,
    /// A name has several definitions.
    Ambiguous,
    /// A value does not fit its type.
    Value,
    /// A definition or plan contradicts itself or the model.
    Meaning,
    /// One of Specline's limits is exceeded.
    Limit,
}

/// A problem: what is wrong, where, and how to mend it.
///
/// It is cheap to clone. So everything that depends on a broken definition can hold that definition's diagnostic, and
/// [`Diagnostic::sort_and_dedup`] still reports it once.
#[derive(Clone, Debug)]
pub struct Diagnostic(Arc<Details>);

/// The parts of a [`Diagnostic`].
#[derive(Clone, Debug)]
pub struct Details {
    /// Whether it stops the work.
    pub severity: Severity,
    /// Its kind.
    pub topic: Topic,
    /// What is wrong, in one line.
    pub message: String,
    /// Where the problem is. If it concerns a whole file, the span is in an empty text with that file's path.
    pub span: Span,
    /// Advice, in words.
    pub hints: Vec<String>,
    /// Edits that may mend the problem, the likeliest first. Each is meant to be applied alone.
    pub fixes: Vec<Edit>,
    /// Other places that explain it.
    pub related: Vec<(Span, String)>,
    /// The same mistake in other places. See [`Diagnostic::merge_repeats`].
    pub repeats: Vec<Diagnostic>,
    /// The text of a FIX file that would mend the mistake in all its places.
    pub fix_file: Option<String>,
}

/// A change to a file's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// The text to replace. It is empty for an insertion.
    pub span: Span,
    /// The text to put there.
    pub replacement: String,
}

impl Edit {
    /// The whole text of its file, with the change made.
    pub fn applied(&self) -> String {
        let mut text = self.span.file().text().to_owned();
        text.replace_range(self.span.range(), &self.replacement);
        text
    }
}

impl Diagnostic {
    /// An error at `span`.
    pub fn error(topic: Topic, span: &Span, message: impl Into<String>) -> Self {
        Self(Arc::new(Details {
            severity: Severity::Error,
            topic,
            message: message.into(),
            span: span.clone(),
            hints: vec![],
            fixes: vec![],
            related: vec![],
            repeats: vec![],
            fix_file: None,
        }))
    }

    /// A warning at `span`.
    pub fn warning(topic: Topic, span: &Span, message: impl Into<String>) -> Self {
        Self::error(topic, span, message).with_severity(Severity::Warning)
    }

    /// An error about a file as a whole.
    pub fn in_file(path: &Path, message: impl Into<String>) -> Self {
        Self::error(Topic::File, &SourceFile::new(path, "").span(0..0), message)
    }

    /// The file at `path` could not be read.
    pub fn unreadable(path: &Path, error: &io::Error) -> Self {
        let problem =
            |cause: &dyn fmt::Display| Self::in_file(path, format!("cannot read {}: {cause}", path.display()));
        match error.kind() {
            io::ErrorKind::NotFound => problem(&"there is no such file"),
            io::ErrorKind::IsADirectory => problem(&"it is a folder").hint("name a file in it"),
            _ => problem(error),
        }
    }

    /// The same problem with another severity.
    pub fn with_severity(mut self, severity: Severity) -> Self {
        Arc::make_mut(&mut self.0).severity = severity;
        self
    }

    /// The same problem under another topic.
    pub fn with_topic(mut self, topic: Topic) -> Self {
        Arc::make_mut(&mut self.0).topic = topic;
        self
    }

    /// Adds an edit that may mend the problem. A [hint](Self::hint) says the same to a reader.
    pub fn fix(mut self, span: &Span, replacement: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.0).fixes.push(Edit { span: span.clone(), replacement: replacement.into() });
        self
    }

    /// Offers the text of a FIX file that would mend the mistake in all its places.
    pub fn with_fix_file(mut self, text: String) -> Self {
        Arc::make_mut(&mut self.0).fix_file = Some(text);
        self
    }

    pub(crate) fn with_repeats(mut self, repeats: Vec<Self>) -> Self {
        Arc::make_mut(&mut self.0).repeats = repeats;
        self
    }

    /// The same mistake at another place, which has the same text. The edits of that text move with it.
    pub fn repeated_at(&self, span: &Span) -> Self {
        let of_this_text = self.fixes.iter().filter(|edit| edit.span == self.span);
        let fixes = of_this_text.map(|edit| Edit { span: span.clone(), ..edit.clone() }).collect();
        Self(Arc::new(Details { span: span.clone(), fixes, ..Details::clone(self) }))
    }

    /// The problem with its places in the files as the user wrote them.
    ///
    /// If it lies in text that a name stands for, it points at that name and at its definition. Edits of such text are
    /// dropped, since the text is not in the file.
    pub fn as_written(&self) -> Self {
        const MOST_NOTES: usize = 6;
        let notes = self.span.notes().into_iter().unique_by(|(_, note)| note.clone()).take(MOST_NOTES);
        let related = notes.chain(self.related.iter().cloned()).map(|(span, note)| (span.as_written(), note)).collect();
        let possible = self.fixes.iter().filter(|edit| !edit.span.is_rewritten());
        let fixes = possible.map(|edit| Edit { span: edit.span.as_written(), ..edit.clone() }).collect();
        Self(Arc::new(Details { span: self.span.as_written(), related, fixes, ..Details::clone(self) }))
    }

    /// Adds advice.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.0).hints.push(hint.into());
        self
    }

    /// Adds a place that explains the problem.
    pub fn related(mut self, span: &Span, message: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.0).related.push((span.clone(), message.into()));
        self
    }

    /// Offers the names that are nearest to the misspelt `wanted`, if any is near.
    pub fn suggest<'a>(self, wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Self {
        self.offer(wanted, &nearest(wanted, names))
    }

    /// Offers each of `names` in place of `wanted`: as a hint, and as edits if the problem's span holds `wanted`.
    pub fn offer(self, wanted: &str, names: &[impl AsRef<str>]) -> Self {
        if names.is_empty() {
            return self;
        }
        let names = names.iter().map(AsRef::as_ref);
        let problem = self.hint(format!("did you mean {}?", listing(names.clone(), "or")));
        match problem.span.find_name(wanted) {
            Some(place) => names.fold(problem, |problem, name| problem.fix(&place, name)),
            None => problem,
        }
    }

    /// Whether its severity is [`Severity::Error`].
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Sorts problems by file and position, and drops duplicates.
    pub fn sort_and_dedup(problems: &mut Vec<Self>) {
        fn key(problem: &Diagnostic) -> (&Path, usize, usize, &str) {
            (problem.span.file().path(), problem.span.line(), problem.span.range().start, &problem.message)
        }
        problems.sort_by(|a, b| key(a).cmp(&key(b)));
        problems.dedup_by(|a, b| key(a) == key(b));
    }
}

impl Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}

impl From<Diagnostic> for Vec<Diagnostic> {
    fn from(problem: Diagnostic) -> Self {
        vec![problem]
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        })
    }
}

impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::File => "file",
            Self::Syntax => "syntax",
            Self::Missing => "missing",
            Self::Undefined => "undefined",
            Self::Ambiguous => "ambiguous",
            Self::Value => "value",
            Self::Meaning => "meaning",
            Self::Limit => "limit",
        })
    }
}

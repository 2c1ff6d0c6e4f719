//! A file's text, and a place in it.

use std::borrow::Cow;
use std::fmt;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use crate::rewrite::Rewriting;
use crate::{Diagnostic, Outcome, Topic};

/// The largest definition file or plan that is read.
pub const MAX_FILE_BYTES: u64 = 32 << 20;

/// The text of one file, or of a run of its lines.
#[derive(Debug)]
pub struct SourceFile {
    path: PathBuf,
    text: String,
    first_line: usize,
    line_starts: OnceLock<Vec<usize>>,
    rewriting: Option<Rewriting>,
}

impl SourceFile {
    /// Text that messages refer to by `path`.
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Arc<Self> {
        Self::excerpt(path, text, 1)
    }

    /// Part of a file that is too large to hold, beginning at `first_line`.
    pub fn excerpt(path: impl Into<PathBuf>, text: impl Into<String>, first_line: usize) -> Arc<Self> {
        Arc::new(Self {
            path: path.into(),
            text: text.into(),
            first_line,
            line_starts: OnceLock::new(),
            rewriting: None,
        })
    }

    pub(crate) fn with_rewriting(&self, text: String, rewriting: Rewriting) -> Arc<Self> {
        let path = self.path.clone();
        Arc::new(Self { path, text, first_line: 1, line_starts: OnceLock::new(), rewriting: Some(rewriting) })
    }

    /// How it was made from another file, if it was.
    pub(crate) fn rewriting(&self) -> Option<&Rewriting> {
        self.rewriting.as_ref()
    }

    pub(crate) fn with_text(&self, text: String) -> Arc<Self> {
        Self::excerpt(&self.path, text, self.first_line)
    }

    /// Reads a stream of [decoded](crate::decode) text to its end. If the text has no line feed, as in files from old
    /// Macs, each carriage return becomes one.
    pub fn from_stream(path: &Path, stream: impl Read) -> Outcome<Arc<Self>> {
        let mut limited = stream.take(MAX_FILE_BYTES + 1);
        let mut text = String::new();
        let outcome = limited.read_to_string(&mut text);
        // The limit may cut a character in two, so it is checked before the outcome.
        if limited.limit() == 0 {
            let message = format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
            return Err(Diagnostic::in_file(path, message).with_topic(Topic::Limit));
        }
        outcome.map_err(|error| Diagnostic::unreadable(path, &error))?;
        Ok(Self::new(path, if text.contains('\n') { text } else { text.replace('\r', "\n") }))
    }

    /// The path as the user gave it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// A digest of the text. It is the same whether lines end in LF or in CR LF.
    pub fn digest(&self) -> u64 {
        let text: Cow<'_, str> =
            if self.text.contains('\r') { self.text.replace("\r\n", "\n").into() } else { self.text.as_str().into() };
        xxh3_64(text.as_bytes())
    }

    /// The span of these bytes of the text.
    #[inline]
    pub fn span(self: &Arc<Self>, bytes: Range<usize>) -> Span {
        Span { file: Arc::clone(self), start: bytes.start as u32, end: bytes.end as u32 }
    }

    /// The number of the line that holds `offset`, and its bytes without the line break.
    pub(crate) fn line_at(&self, offset: usize) -> (usize, Range<usize>) {
        let starts = self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
            std::iter::once(0).chain(breaks.map(|at| at + 1)).collect()
        });
        let index = starts.partition_point(|&start| start <= offset) - 1;
        let line = &self.text[starts[index]..starts.get(index + 1).map_or(self.text.len(), |&next| next)];
        (index + self.first_line, starts[index]..starts[index] + line.trim_end_matches(['\r', '\n']).len())
    }
}

/// A run of text in a file. It keeps the file alive, so a diagnostic can be shown anywhere.
#[derive(Clone)]
pub struct Span {
    file: Arc<SourceFile>,
    start: u32,
    end: u32,
}

impl Span {
    /// The file that holds it.
    pub fn file(&self) -> &Arc<SourceFile> {
        &self.file
    }

    /// Its bytes in the file's text.
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The text itself.
    #[inline]
    pub fn text(&self) -> &str {
        &self.file.text[self.range()]
    }

    /// From the start of this span to the end of a later one in the same file.
    pub fn to(&self, last: &Span) -> Span {
        Span { end: last.end.max(self.end), ..self.clone() }
    }

    /// The empty place at its end, where an edit can insert text.
    pub fn end(&self) -> Span {
        Span { start: self.end, ..self.clone() }
    }

    /// The place of a name in this span, if it stands there exactly once as a whole word.
    pub(crate) fn find_name(&self, name: &str) -> Option<Span> {
        let text = self.text();
        let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
        let is_whole =
            |&at: &usize| !text[..at].ends_with(is_in_name) && !text[at + name.len()..].starts_with(is_in_name);
        let at = text.match_indices(name).map(|(at, _)| at).filter(is_whole).exactly_one().ok()?;
        let start = self.range().start + at;
        Some(self.file.span(start..start + name.len()))
    }

    /// Whether `other` starts inside it.
    pub fn contains(&self, other: &Span) -> bool {
        Arc::ptr_eq(&self.file, &other.file) && self.range().contains(&other.range().start)
    }

    /// The line where it starts in the file as written, from 1.
    pub fn line(&self) -> usize {
        let Self { file, start, .. } = self.as_written();
        file.line_at(start as usize).0
    }

    /// The character where it starts in its line, from 1.
    pub fn column(&self) -> usize {
        let Self { file, start, .. } = self.as_written();
        let line = file.line_at(start as usize).1;
        file.text[line.start..start as usize].chars().count() + 1
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.range() == other.range() && self.file.path == other.file.path
    }
}

impl Eq for Span {}

/// `path:line:column`
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file.path.display(), self.line(), self.column())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at {self}", self.text())
    }
}

//! Splits an inventory into entries. An entry is a line, with the lines that continue it.

use std::io::{BufRead, Read};
use std::path::Path;

use specline_source::{Diagnostic, Dialect, MAX_FILE_BYTES, Outcome, Phrase, SourceFile, Topic};

/// An `OBJECT` line, a `PACKAGES` line, or an attribute with its value.
#[derive(Clone, Copy)]
pub(super) struct Entry<'e> {
    pub path: &'e Path,
    /// The number of its first line.
    pub line: usize,
    pub text: &'e str,
}

impl<'e> Entry<'e> {
    /// A text that stands in no file.
    pub(super) fn of(text: &'e str) -> Self {
        Self { path: Path::new(""), line: 1, text }
    }

    pub(super) fn lex(self) -> Phrase {
        Phrase::lex(&SourceFile::excerpt(self.path, self.text, self.line), Dialect::Plan)
    }

    pub(super) fn starts_with(self, keyword: &str) -> bool {
        let rest = self.text.trim_start().strip_prefix(keyword);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace))
    }
}

pub(super) struct Entries<'e> {
    path: &'e Path,
    stream: Box<dyn BufRead + Send>,
    entry: String,
    /// The first line that is in no entry yet, and is neither blank nor a comment. Empty at the end of the file.
    ahead: String,
    /// The number of that line. It is 0 before the first is read.
    number: usize,
}

impl<'e> Entries<'e> {
    pub(super) fn new(path: &'e Path, stream: Box<dyn BufRead + Send>) -> Self {
        Self { path, stream, entry: String::new(), ahead: String::new(), number: 0 }
    }

    /// An entry goes on while it is unfinished, and the next line is indented further or begins with `}`. So a missing
    /// brace does not swallow the entries after it.
    pub(super) fn next(&mut self) -> Outcome<Option<Entry<'_>>> {
        if self.number == 0 {
            self.read_ahead()?;
        }
        let line = self.number;
        std::mem::swap(&mut self.entry, &mut self.ahead);
        if self.entry.is_empty() {
            return Ok(None);
        }
        let indent = indent_of(&self.entry);
        let is_object = Entry::of(&self.entry).starts_with("OBJECT");
        let mut last_start = 0;
        let mut last_line = line;
        let mut depth = 0;
        loop {
            self.read_ahead()?;
            let may_continue = indent_of(&self.ahead) > indent || self.ahead.trim_start().starts_with('}');
            if is_object || !may_continue || !is_unfinished(&self.entry[last_start..], &mut depth) {
                return Ok(Some(Entry { path: self.path, line, text: self.entry.trim_end() }));
            }
            self.entry.extend(std::iter::repeat_n('\n', self.number - last_line - 1));
            last_start = self.entry.len();
            last_line = self.number;
            self.entry.push_str(&self.ahead);
            if self.entry.len() as u64 >= MAX_FILE_BYTES {
                return Err(self.too_long());
            }
        }
    }

    fn read_ahead(&mut self) -> Outcome<()> {
        loop {
            self.ahead.clear();
            self.number += 1;
            let length = self.stream.by_ref().take(MAX_FILE_BYTES).read_line(&mut self.ahead);
            let length = length.map_err(|error| Diagnostic::unreadable(self.path, &error))?;
            if length as u64 == MAX_FILE_BYTES {
                return Err(self.too_long());
            }
            let text = self.ahead.trim_start();
            if length == 0 || !(text.is_empty() || text.starts_with("--")) {
                return Ok(());
            }
        }
    }

    fn too_long(&self) -> Diagnostic {
        let message =
            format!("the entry at line {} is longer than the limit of {} MiB", self.number, MAX_FILE_BYTES >> 20);
        Diagnostic::in_file(self.path, message).with_topic(Topic::Limit)
    }
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// Whether more must follow a line. `depth` counts the open braces.
fn is_unfinished(line: &str, depth: &mut usize) -> bool {
    let phrase = Entry::of(line).lex();
    let mut is_open_ended = false;
    for token in phrase.input().onward() {
        *depth = (*depth + usize::from(token.is("{"))).saturating_sub(usize::from(token.is("}")));
        is_open_ended = token.is(",") || token.is(":");
    }
    *depth > 0 || is_open_ended
}

//! Trigger scripts: cases written out, one trigger to a line. They are read as a stream, in constant memory.

mod cases;

use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, not, opt};
use nom::multi::many0;
use nom::sequence::preceded;
use specline_asn1::Encoding;
use specline_source::parse::{Parsed, expected, quoted, spanned, token};
use specline_source::{
    Diagnostic, Dialect, Input, MAX_FILE_BYTES, Outcome, Phrase, SourceFile, Sources, Span, TokenKind, Topic,
};

pub use self::cases::ScriptCases;
use crate::Test;
use crate::notation::{self, explain};

/// The setting under which a test's cases follow one another, and the element is put back only after the last.
pub const RESTORE_AFTER_TEST: &str = "RESTORE AFTER TEST";

/// A string as plans and scripts quote it, on one line.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\"").replace(char::is_control, " "))
}

/// The line that opens a test. If the test has a probe, that follows on a second line.
pub fn test_line(test: &Test) -> String {
    let is_word = Phrase::lex(&SourceFile::new("", test.name.as_str()), Dialect::Plan);
    let is_word = is_word.input().is(&test.name)
        && is_word.input().kind() == TokenKind::Word
        && !notation::is_keyword(is_word.input());
    let requirements: String = test.requirements.iter().map(|id| format!(" REQUIREMENT {}", quote(id))).collect();
    let restoring = if test.restores_once { format!(" {RESTORE_AFTER_TEST}") } else { String::new() };
    let encoding = if test.encoding == Encoding::Ber { String::new() } else { format!(" ENCODING {}", test.encoding) };
    let probe = test.probe.as_ref().map(|probe| format!("\n{}", probe.text())).unwrap_or_default();
    let name = if is_word { test.name.clone() } else { quote(&test.name) };
    format!("TEST {name}{requirements}{encoding}{restoring}{probe}")
}

/// The word after `ENCODING`.
pub fn encoding_word(input: Input<'_>) -> Parsed<'_, Encoding> {
    match Encoding::from_word(input.text()) {
        Some(encoding) => Ok((input.skip(1), encoding)),
        None => expected(input, "`aper`, `uper`, `oer` or `ber`"),
    }
}

/// A test's name: a word, or any text in quotes.
pub fn test_name(input: Input<'_>) -> Parsed<'_, String> {
    match input.kind() {
        TokenKind::Word | TokenKind::Number if !notation::is_keyword(input) => {
            Ok((input.skip(1), input.text().to_owned()))
        }
        _ => quoted(input).or(expected(input, "the test's name")),
    }
}

/// The files that a plan or script names with `USE` and `FIX`.
#[derive(Clone, Debug, Default)]
pub struct Uses {
    /// Definitions and inventories, as written.
    pub used: Vec<(String, Span)>,
    /// Fixes, as written.
    pub fixes: Vec<(String, Span)>,
}

impl Uses {
    /// Reads one `USE` or `FIX` with its paths.
    pub fn read<'a>(&mut self, input: Input<'a>) -> Parsed<'a, ()> {
        // A quoted name that a colon follows is a document's, and begins the next line.
        let paths = || {
            let another = preceded((opt(token(",")), not((quoted, token(":")))), spanned(quoted));
            (cut(spanned(quoted)), many0(another)).map(|(first, others)| std::iter::once(first).chain(others))
        };
        let used = preceded(token("USE"), paths()).map(|paths| self.used.extend(paths));
        alt((used, preceded(token("FIX"), paths()).map(|paths| self.fixes.extend(paths)))).parse(input)
    }
}

/// A script that is being read. It is read in runs of lines, each of which begins with `TEST` or `CASE`.
pub struct Script {
    path: PathBuf,
    lines: Box<dyn BufRead + Send>,
    next_line: usize,
    /// The line that begins the next run.
    pending: String,
    /// The tokens of the first run that come after the `USE` and `FIX` lines.
    after_header: Option<Phrase>,
    /// The files that its header names.
    pub uses: Uses,
}

impl Script {
    /// Opens a script and reads its header.
    pub fn open(sources: &dyn Sources, path: &Path) -> Outcome<Self> {
        Self::new(path, sources.stream(path)?)
    }

    /// Reads the header of a script that is known by `path` in messages.
    pub fn new(path: &Path, text: impl BufRead + Send + 'static) -> Outcome<Self> {
        let lines = Box::new(text);
        let pending = String::new();
        let mut script =
            Self { path: path.to_owned(), lines, next_line: 1, pending, after_header: None, uses: Uses::default() };
        if let Some(header) = script.next_run()? {
            let (rest, _) = many0(|input| script.uses.read(input)).parse(header.input()).map_err(explain)?;
            script.after_header = Some(rest.phrase_to(rest.at_end()));
        }
        Ok(script)
    }

    fn next_text(&mut self) -> Outcome<Option<(usize, String)>> {
        let (first_line, mut text) = (self.next_line, std::mem::take(&mut self.pending));
        loop {
            let start = text.len();
            let read = self.lines.by_ref().take(MAX_FILE_BYTES + 1 - start as u64).read_line(&mut text);
            if read.map_err(|error| Diagnostic::unreadable(&self.path, &error))? == 0 {
                return Ok((!text.is_empty()).then_some((first_line, text)));
            }
            if text.len() as u64 > MAX_FILE_BYTES {
                let message =
                    format!("the case at line {first_line} is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
                return Err(Diagnostic::in_file(&self.path, message).with_topic(Topic::Limit));
            }
            self.next_line += usize::from(start > 0);
            if start > 0 && matches!(text[start..].split_whitespace().next(), Some("TEST" | "CASE")) {
                self.pending = text.split_off(start);
                return Ok(Some((first_line, text)));
            }
        }
    }

    fn next_run(&mut self) -> Outcome<Option<Phrase>> {
        if let Some(run) = self.after_header.take() {
            return Ok(Some(run));
        }
        let path = self.path.clone();
        Ok(self.next_text()?.map(|(line, text)| Phrase::lex(&SourceFile::excerpt(path, text, line), Dialect::Plan)))
    }
}

//! Trigger scripts: cases written out, one trigger to a line. They are read as a stream, in constant memory.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use itertools::Itertools;
use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, not, opt};
use nom::multi::many0;
use nom::sequence::preceded;
use rustc_hash::FxHashMap;
use specline_asn1::{Strictness, notation as values};
use specline_gdmo::Model;
use specline_source::parse::{Parsed, expected, fatal, quoted, spanned, token, whole};
use specline_source::{
    Diagnostic, Dialect, Input, MAX_FILE_BYTES, Outcome, Phrase, SourceFile, Span, TokenKind, Topic,
};

use crate::block::{self, starts_part};
use crate::notation::{self, Line, explain};
use crate::{Address, Case, Defaults, Form, LineScope, Operation, Step, Test, bind, in_branch};

/// A string as plans and scripts quote it, on one line.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\"").replace(char::is_control, " "))
}

/// The line that opens a test.
pub fn test_line(test: &Test) -> String {
    let is_word = Phrase::lex(&SourceFile::new("", test.name.as_str()), Dialect::Plan);
    let is_word = is_word.input().is(&test.name)
        && is_word.input().kind() == TokenKind::Word
        && !notation::is_keyword(is_word.input());
    let requirements: String = test.requirements.iter().map(|id| format!(" REQUIREMENT {}", quote(id))).collect();
    format!("TEST {}{requirements}", if is_word { test.name.clone() } else { quote(&test.name) })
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

/// A script, cut into runs of lines that each begin with `TEST` or `CASE`.
pub struct Script {
    path: PathBuf,
    lines: Box<dyn BufRead + Send>,
    next_line: usize,
    /// The line that begins the next run.
    pending: String,
    /// The tokens of the run that holds the header, past that header.
    after_header: Option<Phrase>,
    /// The files that its header names.
    pub uses: Uses,
}

impl Script {
    /// Opens a script and reads its header.
    pub fn open(path: &Path) -> Outcome<Self> {
        let file = File::open(path).map_err(|error| Diagnostic::unreadable(path, &error))?;
        Self::new(path, file)
    }

    /// Reads the header of a script that is known by `path` in messages.
    pub fn new(path: &Path, bytes: impl Read + Send + 'static) -> Outcome<Self> {
        let text = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding_rs::UTF_8))
            .bom_override(true)
            .strip_bom(true)
            .build(bytes);
        let (lines, pending) = (Box::new(BufReader::with_capacity(1 << 16, text)), String::new());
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

    /// Its cases, in order.
    pub fn cases(self, model: &Model) -> Cases<'_> {
        let name = self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let test = Arc::new(Test { name, requirements: vec![] });
        Cases { script: self, model, test, ready: VecDeque::new(), forms: FxHashMap::default() }
    }
}

/// A line, and all its tokens.
struct Written(Line, Phrase);

impl AsMut<Line> for Written {
    fn as_mut(&mut self) -> &mut Line {
        &mut self.0
    }
}

/// The cases of a [`Script`].
pub struct Cases<'m> {
    script: Script,
    model: &'m Model,
    test: Arc<Test>,
    ready: VecDeque<Case>,
    /// Lines that differ only in value and object mean the same, so each is bound once.
    forms: FxHashMap<String, Arc<Form>>,
}

impl Iterator for Cases<'_> {
    type Item = Outcome<Case>;

    fn next(&mut self) -> Option<Outcome<Case>> {
        while self.ready.is_empty() {
            if let Err(problem) = self.script.next_run().transpose()?.and_then(|run| self.read(&run)) {
                return Some(Err(problem));
            }
        }
        self.ready.pop_front().map(Ok)
    }
}

impl Cases<'_> {
    /// Passes over cases without reading their triggers. Each `CASE` must begin a line, as in a generated script.
    pub fn pass(&mut self, mut count: u64) -> Outcome<()> {
        self.script.after_header = None;
        while count > 0 {
            let Some((line, text)) = self.script.next_text()? else { break };
            match text.starts_with("CASE") {
                true => count -= 1,
                false => {
                    self.read(&Phrase::lex(&SourceFile::excerpt(self.script.path.clone(), text, line), Dialect::Plan))?
                }
            }
        }
        Ok(())
    }

    fn read(&mut self, run: &Phrase) -> Outcome<()> {
        let mut input = run.input();
        while !input.is_empty() {
            input = self.item(input).map_err(explain)?.0;
        }
        Ok(())
    }

    fn item<'a>(&mut self, input: Input<'a>) -> Parsed<'a, ()> {
        if input.is("TEST") {
            let requirements = many0(preceded(token("REQUIREMENT"), cut(quoted)));
            let (rest, (name, requirements)) = (test_name, requirements).parse(input.skip(1))?;
            self.test = Arc::new(Test { name, requirements });
            self.forms.clear();
            return Ok((rest, ()));
        }
        // The id is for people to search by. An edited case gets its own anew, so it is not read.
        let has_id = !input.skip(1).starts_line()
            && input.skip(1).text().bytes().all(|byte| byte.is_ascii_hexdigit())
            && !input.skip(1).is("ADD")
            && !input.skip(2).is(":");
        let mut rest = if input.is("CASE") { input.skip(1 + u32::from(has_id)) } else { input };
        let (mut steps, mut forms, mut key, mut lines) = (vec![], vec![], String::new(), vec![]);
        while starts_part(rest) {
            let mut read = |input: Input<'a>| {
                notation::line(input, |_| Ok(None)).map(|(next, line)| (next, Written(line, input.phrase_to(next))))
            };
            rest = block::part(rest, &mut lines, &mut read)?.0;
            for Written(line, text) in &lines[steps.len()..] {
                let read = |earlier: &_| self.step(line, text, earlier, &mut key);
                let step = in_branch(&forms, &line.nest, line.label.as_ref(), read).map_err(fatal)?;
                forms.push(Arc::clone(&step.form));
                steps.push(step);
            }
        }
        if steps.is_empty() || !matches!(rest.text(), "" | "TEST" | "CASE") {
            return expected(rest, "a trigger, such as `SET attribute (value)`");
        }
        self.ready.push_back(Case { test: Arc::clone(&self.test), steps });
        Ok((rest, ()))
    }

    /// `key` gathers all that gives the case's lines so far their meaning.
    fn step(&mut self, line: &Line, text: &Phrase, earlier: &[Arc<Form>], key: &mut String) -> Outcome<Step> {
        const MOST_REMEMBERED: usize = 10_000;
        let (model, mut scope) = (self.model, LineScope { model: self.model, earlier });
        if earlier.last().is_some_and(|previous| previous.phase > line.phase) {
            return Err(Diagnostic::error(
                Topic::Syntax,
                &text.span(),
                "SETUP lines stand first in a case, and TEARDOWN lines last",
            ));
        }
        let name = line.name.span();
        let expected = line.expectations.iter().map(|expect| &expect.text).join(" ");
        let on = line.on.as_ref().map(|on| on.span());
        key.extend([
            text.span().to(&name).text().get(..name.range().end - text.span().range().start).unwrap_or_default(),
            on.as_ref().map_or("", Span::text),
            &expected,
            &line.nest.iter().map(|block| format!("{block:?}")).join(""),
            if line.invalid.is_some() { "!\n" } else { "\n" },
        ]);
        let form = match self.forms.get(key) {
            Some(form) => Arc::clone(form),
            None => Arc::new(bind(scope, line, Defaults::default())?),
        };
        if self.forms.len() < MOST_REMEMBERED && earlier.len() < 100 && !self.forms.contains_key(key) {
            self.forms.insert(key.clone(), Arc::clone(&form));
        }
        let value = match (form.syntax, &line.clauses[..]) {
            (None, []) => None,
            (Some(syntax), [clause]) => {
                let value = model
                    .schema
                    .canonical(syntax, whole(&clause.inside, |input| values::read(&mut scope, syntax, input))?);
                if line.invalid.is_none() && !form.expects_error() {
                    form.conform(model, &value, Strictness::Known)
                        .map_err(|violation| violation.at(&clause.inside.span()))?;
                }
                Some(value)
            }
            (None, [clause, ..]) => {
                return Err(Diagnostic::error(Topic::Meaning, &clause.inside.span(), "this trigger carries no value"));
            }
            (Some(_), _) => {
                return Err(Diagnostic::error(Topic::Meaning, &name, "this trigger needs its one value, in brackets")
                    .hint("a script holds values; sets and selectors belong in a plan"));
            }
        };
        let at = line.at.as_ref().map(|at| Address::read(scope, at));
        if at.is_none() && matches!(form.operation, Operation::Delete(_)) {
            return Err(Diagnostic::error(Topic::Meaning, &name, "DELETE needs `AT`, naming the object"));
        }
        Ok(Step { form, at: at.transpose()?, value, invalid: line.invalid.clone() })
    }
}

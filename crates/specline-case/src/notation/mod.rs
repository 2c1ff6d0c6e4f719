//! The grammar of a spec-line, which plans and scripts share.

use std::fmt;
use std::time::Duration;

use itertools::Itertools;
use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, opt, value};
use nom::multi::{many0, many1, separated_list1};
use nom::sequence::{preceded, terminated};
use specline_asn1::grammar::value_extent;
use specline_gdmo::Label;
use specline_gdmo::grammar::label;
use specline_source::parse::{
    Mistake, Parsed, after, diagnose, expected, fatal, flag, group, phrase, quoted, spanned, token, word,
};
use specline_source::{Diagnostic, Input, Phrase, Span, TokenKind, Topic};

use crate::{Enclosure, Phase, Verb};

/// The words that end a line or begin a part of one, and so cannot be a name there.
pub const KEYWORDS: &[&str] = &[
    "ABSENT",
    "ACTION",
    "ADD",
    "AND",
    "AT",
    "CASE",
    "COVER",
    "CREATE",
    "DELETE",
    "DEPTH",
    "EVERY",
    "EXCEPT",
    "EXPECT",
    "FILTER",
    "FIX",
    "GET",
    "IF",
    "IN",
    "INCLUDE",
    "INVALID",
    "KEEP",
    "LIMITS",
    "MAX",
    "MIN",
    "NOT",
    "ON",
    "OR",
    "OTHERS",
    "PRESENT",
    "REMOVE",
    "REQUIREMENT",
    "RESET",
    "SET",
    "SETUP",
    "SIZE",
    "STEP",
    "TEARDOWN",
    "TEST",
    "TESTER",
    "THEN",
    "USE",
    "VALUE",
    "VALUES",
    "WHERE",
    "WITHIN",
];

/// The longest time that a line can give: a day.
pub const LONGEST_TIME: Duration = Duration::from_secs(86_400);

/// A spec-line as it is written.
#[derive(Clone, Debug)]
pub struct Line {
    /// When it is sent.
    pub phase: Phase,
    /// The name that later lines know it by.
    pub label: Option<Span>,
    /// Its verb, if it has one.
    pub verb: Option<Verb>,
    /// The module before a type's name.
    pub module: Option<Span>,
    /// The attribute, action, class or type; of a WAIT, its time.
    pub name: Label,
    /// How long a WAIT takes.
    pub wait: Option<Duration>,
    /// The blocks that it stands in, outermost first.
    pub nest: Vec<Enclosure>,
    /// Its clauses.
    pub clauses: Vec<Clause>,
    /// Its own `ON`.
    pub on: Option<Label>,
    /// Its own `AT`.
    pub at: Option<Phrase>,
    /// In a script, what is wrong with its value on purpose.
    pub invalid: Option<String>,
    /// Its `EXPECT` parts.
    pub expectations: Vec<Expect>,
}

/// `(selector set)`
#[derive(Clone, Debug)]
pub struct Clause {
    /// All between its brackets.
    pub inside: Phrase,
    /// Which nodes it is about.
    pub selector: Selector,
    /// What it says of them.
    pub aspect: Aspect,
}

/// What a clause says of its nodes. A set is read when the node's type is known.
#[derive(Clone, Debug)]
pub enum Aspect {
    /// The values that they take.
    Values(Phrase),
    /// `SIZE`
    Size(Phrase),
    /// `LIMITS`
    Limits(Phrase),
    /// `PRESENT` or `ABSENT`
    Presence(bool),
}

/// The dotted end of a path. That of the root is anchored and has no segments.
#[derive(Clone, Debug)]
pub struct Selector {
    /// Its place.
    pub span: Span,
    /// Whether it must begin at the root.
    pub anchored: bool,
    /// Its names.
    pub segments: Vec<Span>,
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.anchored { "." } else { "" }, self.segments.iter().map(Span::text).format("."))
    }
}

/// `EXPECT ...`
#[derive(Clone, Debug)]
pub struct Expect {
    /// All of it.
    pub text: Phrase,
    /// What is expected.
    pub what: ExpectKind,
    /// What it must hold.
    pub clauses: Vec<Clause>,
    /// How long it may take.
    pub within: Option<Duration>,
}

/// The word after `EXPECT`.
#[derive(Clone, Debug)]
pub enum ExpectKind {
    /// `REPLY`
    Reply,
    /// `VALUE`
    Value,
    /// `ERROR name`, or `ERROR ANY`
    Error(Option<Label>),
    /// `EVENT name` or `NO EVENT name`
    Event {
        /// Which of the two.
        occurs: bool,
        /// The notification.
        name: Label,
        /// The class after `FROM`, and its `AT`.
        source: Option<(Label, Option<Phrase>)>,
    },
    /// `OBJECT` or `NO OBJECT`
    Object {
        /// Which of the two.
        exists: bool,
        /// Its own `ON`.
        on: Option<Label>,
        /// Its own `AT`.
        at: Option<Phrase>,
    },
    /// `ANY`
    Any,
}

/// Whether a keyword stands here.
pub fn is_keyword(input: Input<'_>) -> bool {
    input.is_upper() && KEYWORDS.contains(&input.text())
}

/// Whether a spec-line begins here.
pub fn starts_line(input: Input<'_>) -> bool {
    let begins = matches!(input.text(), "SETUP" | "TEARDOWN") || verb(input).is_some();
    begins || matches!(input.kind(), TokenKind::Word | TokenKind::Text) && !is_keyword(input)
}

fn verb(input: Input<'_>) -> Option<Verb> {
    // `WAIT` is a keyword only before a number, so a model may have a type of that name.
    let has_time = || input.skip(1).text().starts_with(|c: char| c.is_ascii_digit());
    Verb::ALL.into_iter().find(|&verb| input.is(verb.keyword()) && (verb != Verb::Wait || has_time()))
}

/// A template's label, which no keyword can be.
pub fn name(input: Input<'_>) -> Parsed<'_, Label> {
    if is_keyword(input) { expected(input, "a name") } else { label(input) }
}

/// Reads a spec-line. `other_part` may read parts that only the caller knows, returning the position after one.
pub fn line<'a>(
    input: Input<'a>,
    mut other_part: impl FnMut(Input<'a>) -> Result<Option<Input<'a>>, nom::Err<Mistake<'a>>>,
) -> Parsed<'a, Line> {
    let (rest, phase) =
        opt(alt((value(Phase::Setup, token("SETUP")), value(Phase::Teardown, token("TEARDOWN"))))).parse(input)?;
    let (rest, label) = opt(terminated(word, token(":"))).parse(rest)?;
    let verb = verb(rest);
    let rest = rest.skip(u32::from(verb.is_some()));
    let (rest, module) = opt(terminated(word, token("."))).parse(rest)?;
    // The caller reads what follows `SET EVERY`, as one of its own parts.
    let (mut rest, (wait, name)) = match verb {
        Some(Verb::Wait) => {
            cut(spanned(duration)).map(|(time, name)| (Some(time), Label { document: None, name })).parse(rest)?
        }
        _ if rest.is("EVERY") => (rest, (None, Label { document: None, name: rest.span() })),
        _ => cut(name).map(|name| (None, name)).parse(rest)?,
    };
    let phase = phase.unwrap_or(Phase::Main);
    let mut line = Line {
        phase,
        label,
        verb,
        module,
        name,
        wait,
        nest: vec![],
        clauses: vec![],
        on: None,
        at: None,
        invalid: None,
        expectations: vec![],
    };
    loop {
        let next = rest.skip(1);
        let twice = || {
            Err(fatal(
                Diagnostic::error(Topic::Syntax, &rest.span(), format!("this line has `{}` twice", rest.text()))
                    .hint("a test's settings stand before its first spec-line"),
            ))
        };
        if let Some(after_part) = other_part(rest)? {
            rest = after_part;
            continue;
        }
        rest = match rest.text() {
            "," => next,
            ";" => return Ok((next, line)),
            "(" => clause.map(|clause| line.clauses.push(clause)).parse(rest)?.0,
            "ON" if line.on.is_some() => return twice(),
            "AT" if line.at.is_some() => return twice(),
            "ON" => cut(self::name).map(|class| line.on = Some(class)).parse(next)?.0,
            "AT" => cut(address).map(|at| line.at = Some(at)).parse(next)?.0,
            "INVALID" => cut(quoted).map(|why| line.invalid = Some(why)).parse(next)?.0,
            "EXPECT" => cut(expect).map(|expect| line.expectations.push(expect)).parse(rest)?.0,
            _ => return Ok((rest, line)),
        };
    }
}

/// `a.b.c`, perhaps with a leading dot.
pub fn selector(input: Input<'_>) -> Parsed<'_, Selector> {
    let (rest, anchored) = flag(input, ".");
    if is_keyword(rest) && !anchored {
        return expected(rest, "a selector");
    }
    let (rest, segments) = separated_list1(token("."), word).parse(rest)?;
    Ok((rest, Selector { span: input.span_to(rest), anchored, segments }))
}

/// `(selector set)`, or `(set)` for the root.
pub fn clause(input: Input<'_>) -> Parsed<'_, Clause> {
    let (end, ()) = group(input)?;
    let (start, close) = (input.skip(1), end.back());
    let continues_a_value = |rest: Input<'_>| {
        rest.position() >= close.position()
            || matches!(rest.text(), "|" | ".." | "<" | ":" | "EXCEPT" | "STEP")
            || start.is("ENCODED")
    };
    let (rest, selector) = match selector(start) {
        Ok((rest, selector)) if !continues_a_value(rest) => (flag(rest, "=").0, selector),
        _ => (start, Selector { span: start.span_to(close), anchored: true, segments: vec![] }),
    };
    let set = |from: Input<'_>| match from.position() < close.position() {
        true => Ok(from.phrase_to(close)),
        false => Err(fatal(specline_source::parse::unexpected(close, "values"))),
    };
    let aspect = match rest.text() {
        "PRESENT" | "ABSENT" => {
            cut(token(")")).parse(rest.skip(1))?;
            Aspect::Presence(rest.is("PRESENT"))
        }
        "SIZE" => Aspect::Size(set(rest.skip(1))?),
        "LIMITS" => Aspect::Limits(set(rest.skip(1))?),
        _ => Aspect::Values(set(rest)?),
    };
    Ok((end, Clause { inside: start.phrase_to(close), selector, aspect }))
}

/// Clauses, with or without commas between them.
pub fn clauses<'a>(input: Input<'a>) -> Parsed<'a, Vec<Clause>> {
    many0(preceded(
        opt(token(",")),
        |input: Input<'a>| if input.is("(") { clause(input) } else { expected(input, "`(`") },
    ))
    .parse(input)
}

/// What follows `AT`: object names with sets in them, or a reference to an earlier line.
pub fn address(input: Input<'_>) -> Parsed<'_, Phrase> {
    let one = || {
        alt((token("MIN"), token("MAX"), |input| {
            if is_keyword(input) { expected(input, "a value") } else { value_extent(input) }
        }))
    };
    let term = (one(), after("..", one()), after("STEP", one()));
    let step = (token("/"), cut((label, token("="), separated_list1(alt((token("|"), token("EXCEPT"))), term))));
    let names = separated_list1(alt((token("|"), token("EXCEPT"))), many1(step)).map(drop);
    phrase(alt((names, selector.map(drop)))).parse(input).map_err(|failure| match failure {
        nom::Err::Error(_) => {
            nom::Err::Error(Mistake::Expected(input, "an object's name, as in /managedElementId=1/fabricId=1"))
        }
        failure => failure,
    })
}

pub(crate) fn expect(input: Input<'_>) -> Parsed<'_, Expect> {
    let (start, next) = (input.skip(1), input.skip(2));
    let (rest, what) = match start.text() {
        "REPLY" => (next, ExpectKind::Reply),
        "VALUE" => (next, ExpectKind::Value),
        "ERROR" if next.is("ANY") => (next.skip(1), ExpectKind::Error(None)),
        "ERROR" => name
            .map(|error| ExpectKind::Error(Some(error)))
            .parse(next)
            .or(expected(next, "an error's name, or `ANY`"))?,
        "EVENT" => event(next, true)?,
        "ANY" => (next, ExpectKind::Any),
        "OBJECT" => object(next, true)?,
        "NO" if next.is("OBJECT") => object(next.skip(1), false)?,
        "NO" if next.is("EVENT") => event(next.skip(1), false)?,
        "NO" => return expected(next, "`EVENT` or `OBJECT`"),
        _ => return expected(start, "`REPLY`, `VALUE`, `ERROR`, `ANY`, `[NO] EVENT` or `[NO] OBJECT`"),
    };
    let (rest, (clauses, within)) = (clauses, after("WITHIN", duration)).parse(rest)?;
    Ok((rest, Expect { text: input.phrase_to(rest), what, clauses, within }))
}

fn event(input: Input<'_>, occurs: bool) -> Parsed<'_, ExpectKind> {
    let source = after("FROM", (name, after("AT", address)));
    (name, source).map(|(name, source)| ExpectKind::Event { occurs, name, source }).parse(input)
}

fn object(input: Input<'_>, exists: bool) -> Parsed<'_, ExpectKind> {
    let (rest, (on, at)) = (after("ON", name), after("AT", address)).parse(input)?;
    let (rest, on) = if on.is_none() { after("ON", name).parse(rest)? } else { (rest, on) };
    Ok((rest, ExpectKind::Object { exists, on, at }))
}

/// A time as [`duration`] reads it: in seconds if they are whole, else in milliseconds.
pub fn time_text(time: Duration) -> String {
    match time.subsec_nanos() {
        0 => format!("{} s", time.as_secs()),
        _ => format!("{} ms", time.as_nanos() as f64 / 1e6),
    }
}

/// `2 s`, `500 ms`, `1.5 min`; the space is optional.
pub fn duration(input: Input<'_>) -> Parsed<'_, Duration> {
    let (number, glued) = input.text().split_at(input.text().find(char::is_alphabetic).unwrap_or(input.text().len()));
    let (unit, rest) = if glued.is_empty() { (input.skip(1).text(), input.skip(2)) } else { (glued, input.skip(1)) };
    let scale = [("ms", 0.001), ("s", 1.0), ("min", 60.0), ("h", 3600.0)].into_iter().find(|(name, _)| *name == unit);
    match number.parse::<f64>().ok().zip(scale).map(|(number, (_, scale))| number * scale) {
        Some(seconds) if seconds <= LONGEST_TIME.as_secs_f64() => Ok((rest, Duration::from_secs_f64(seconds))),
        _ => expected(input, "a time of at most a day, such as `2 s` or `500 ms`"),
    }
}

/// Words a syntax error, and points out a keyword in small letters on the same line, which is then the likely cause.
pub fn explain(failure: nom::Err<Mistake<'_>>) -> Diagnostic {
    let problem = diagnose(failure);
    let (text, end) = (problem.span.file().text(), problem.span.range().end);
    let start = text[..problem.span.range().start].rfind(['\n', '\r']).map_or(0, |at| at + 1);
    let words = text[start..end].split(|c: char| !c.is_alphanumeric() && c != '-');
    match words.filter_map(small_keyword).next() {
        Some(hint) => problem.hint(hint),
        None => problem,
    }
}

/// A hint, if `word` is a keyword but for its letter case.
pub fn small_keyword(word: &str) -> Option<String> {
    let others = [
        "ALL", "ANY", "EACH", "EDGES", "ERROR", "EVENT", "FALSE", "NULL", "PAIRS", "PARALLEL", "REPLY", "SAMPLE",
        "TRUE", "WAIT",
    ];
    let keyword =
        KEYWORDS.iter().chain(&others).find(|keyword| keyword.eq_ignore_ascii_case(word) && **keyword != word)?;
    Some(format!("keywords are upper case: write `{keyword}`, not `{word}`"))
}

//! Finds the `USE`, `FIX` and `LET` lines of a file, which must be known before the rest of it can be parsed.

use std::sync::Arc;

use specline_source::parse::{Parsed, diagnose, expected, fatal, flag, phrase, token, unexpected};
use specline_source::{Diagnostic, Dialect, Input, Phrase, SourceFile, Span, TokenKind, Topic};

use nom::Parser;

use super::{Constant, extent};
use crate::notation::explain;
use crate::script::Uses;

/// How many broken `LET` lines of one file are reported.
const MOST_ERRORS: usize = 1000;

/// What a plan, a header or a file of rules declares.
pub struct Declarations {
    pub(super) source: Arc<SourceFile>,
    pub(super) tokens: Phrase,
    /// The files that it names.
    pub uses: Uses,
    /// The place of each `USE` and `FIX`, with its paths.
    pub use_lines: Vec<Span>,
    /// Its own constants.
    pub constants: Vec<Constant>,
    pub(super) let_lines: Vec<Span>,
    /// For a file that may hold nothing else, the error for the first text that is no declaration.
    pub first_other: Option<Diagnostic>,
}

impl Declarations {
    /// Fails only if a `LET` is broken. All other text is passed over, and is left to the file's own grammar.
    pub fn read(source: &Arc<SourceFile>) -> Result<Self, Vec<Diagnostic>> {
        let tokens = Phrase::lex(source, Dialect::Plan);
        let mut found = Self {
            source: Arc::clone(source),
            tokens: tokens.clone(),
            uses: Uses::default(),
            use_lines: vec![],
            constants: vec![],
            let_lines: vec![],
            first_other: None,
        };
        let mut problems = vec![];
        let mut input = tokens.input();
        while !input.is_empty() && problems.len() < MOST_ERRORS {
            input = found.item(input).unwrap_or_else(|problem| {
                problems.push(problem);
                input.skip(1)
            });
        }
        if problems.is_empty() { Ok(found) } else { Err(problems) }
    }

    /// Reads the declaration that begins here, or passes over one token.
    fn item<'a>(&mut self, input: Input<'a>) -> Result<Input<'a>, Diagnostic> {
        if starts_constant(input) {
            let (rest, constant) = constant(input).map_err(diagnose)?;
            self.constants.push(constant);
            self.let_lines.push(input.span_to(rest));
            return Ok(rest);
        }
        match self.uses.read(input) {
            Ok((rest, ())) => {
                let rest = flag(rest, ";").0;
                self.use_lines.push(input.span_to(rest));
                return Ok(rest);
            }
            Err(_) if self.first_other.is_some() => {}
            Err(failure @ nom::Err::Failure(_)) => self.first_other = Some(explain(failure)),
            Err(_) => self.first_other = Some(explain(fatal(unexpected(input, "`USE`, `FIX` or `LET`")))),
        }
        Ok(input.skip(1))
    }
}

/// `LET` is a keyword only before a name and what could be its value, so a model may have a type of that name.
pub(super) fn starts_constant(input: Input<'_>) -> bool {
    let sign = input.skip(2);
    let lacks_sign = || {
        let is_value = matches!(sign.text(), "/" | "AS") || sign.kind() == TokenKind::Number;
        input.starts_line() && !input.skip(1).starts_line() && is_value
    };
    input.is("LET") && input.skip(1).kind() == TokenKind::Word && (sign_of_definition(sign).is_ok() || lacks_sign())
}

/// `=`. The `:=` of rules and the `::=` of ASN.1 can mean nothing else here, so they are accepted too.
fn sign_of_definition(input: Input<'_>) -> Parsed<'_, ()> {
    if input.is("::=") { Ok((input.skip(1), ())) } else { token("=")(flag(input, ":").0) }
}

fn constant(input: Input<'_>) -> Parsed<'_, Constant> {
    let name = input.skip(1);
    if !name.text().starts_with(|c: char| c.is_ascii_lowercase()) {
        let error = Diagnostic::error(Topic::Syntax, &name.span(), "a constant's name begins with a small letter");
        return Err(fatal(error));
    }
    if matches!(name.text(), "ms" | "s" | "min" | "h") {
        let message = format!("`{}` is a unit of time, and cannot name a constant", name.text());
        return Err(fatal(Diagnostic::error(Topic::Ambiguous, &name.span(), message)));
    }
    let (start, ()) = sign_of_definition(name.skip(1))?;
    let (rest, value) = phrase(extent::value).parse(start)?;
    if rest.kind() == TokenKind::Symbol && !rest.starts_line() && !matches!(rest.text(), ";" | "{" | "}") {
        return expected(rest, "the end of the constant's value");
    }
    Ok((flag(rest, ";").0, Constant { name: name.span(), value }))
}

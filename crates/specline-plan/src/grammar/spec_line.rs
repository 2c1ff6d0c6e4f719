//! What a plan adds to a spec-line: `WHERE`, `INCLUDE`, `IF INVALID` and the forms with `EVERY`.

use nom::Parser;
use nom::combinator::cut;
use nom::multi::separated_list1;
use specline_case::Verb;
use specline_case::notation;
use specline_case::notation::expression::condition;
use specline_source::parse::{Parsed, after, expected, fatal, spanned, token};
use specline_source::{Diagnostic, Input, Topic};

use super::recovery::line_inside_brackets;
use super::setting::every;
use crate::syntax::{Settings, SpecLine};

/// Reads a spec-line. Its `ON EVERY CLASS` or `AT EVERY INSTANCE` holds for the whole test, and goes into `settings`.
pub(super) fn spec_line<'a>(input: Input<'a>, settings: &mut Settings) -> Parsed<'a, SpecLine> {
    let mut conditions = vec![];
    let mut includes = vec![];
    let mut every_attribute = None;
    let mut if_invalid = vec![];
    let mut type_clauses = vec![];
    let (rest, line) = notation::line(input, |input| match input.text() {
        keyword @ ("WHERE" | "INCLUDE") => {
            let (rest, condition) = cut(spanned(condition)).parse(input.skip(1))?;
            let list = if keyword == "WHERE" { &mut conditions } else { &mut includes };
            list.push(condition);
            Ok(Some(rest))
        }
        "IF" if input.skip(1).is("INVALID") => {
            let start = input.skip(2);
            cut(token("EXPECT")).parse(start)?;
            let (rest, expectation) = cut(|input| notation::expect(input, Some(Verb::Value))).parse(start)?;
            if_invalid.push(expectation);
            Ok(Some(rest))
        }
        "(" if notation::starts_type_clause(input) => {
            let (rest, clause) = notation::type_clause(input)?;
            type_clauses.push(clause);
            Ok(Some(rest))
        }
        "EVERY" => {
            let excepted = after("EXCEPT", separated_list1(token("|"), cut(notation::name)));
            let (rest, ((), excepted)) = cut((token("EVERY ATTRIBUTE"), excepted)).parse(input)?;
            every_attribute = Some(excepted.unwrap_or_default());
            Ok(Some(rest))
        }
        "ON" | "AT" if input.skip(1).is("EVERY") => Ok(Some(every(input, settings)?.0)),
        "INVALID" => {
            let message = "a plan asks for invalid values with `VALUES INVALID`, before its first spec-line";
            Err(fatal(Diagnostic::error(Topic::Syntax, &input.span(), message)))
        }
        _ => Ok(None),
    })?;
    if let Some(next_line) = line_inside_brackets(input, rest) {
        return expected(next_line, "`)`");
    }
    let takes_attribute = matches!(line.verb, Some(Verb::Set | Verb::Add | Verb::Remove | Verb::Reset | Verb::Get));
    if every_attribute.is_some() && !(takes_attribute && line.name.name.text() == "EVERY") {
        let message = "`EVERY ATTRIBUTE` follows `SET`, `ADD`, `REMOVE`, `RESET` or `GET`";
        return Err(fatal(Diagnostic::error(Topic::Syntax, &line.name.span(), message)));
    }
    let text = Some(input.phrase_to(rest));
    Ok((rest, SpecLine { line, text, every_attribute, type_clauses, conditions, includes, if_invalid, values: None }))
}

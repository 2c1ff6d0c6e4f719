//! The grammar of a spec-line, which plans and scripts share.

mod condition;
pub mod expression;
mod keyword;
mod selection;
mod syntax;
mod time;

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, opt, value};
use nom::multi::{many0, many1, separated_list1};
use nom::sequence::{preceded, terminated};
use specline_asn1::grammar::value_extent;
use specline_asn1::is_position;
use specline_gdmo::grammar::label;
use specline_gdmo::{Label, ObjectName};
use specline_source::parse::{
    Mistake, Parsed, after, expected, fatal, flag, group, phrase, quoted, spanned, token, word,
};
use specline_source::{Diagnostic, Input, Phrase, Span, TokenKind, Topic};

pub use self::keyword::{KEYWORDS, explain, is_keyword, keyword_in_other_case, suggest_upper_case};
pub use self::syntax::{Aspect, Clause, Expect, ExpectKind, Line, ReplyType, Selector};
pub use self::time::{LONGEST_TIME, duration, time_text};
use crate::{Phase, Verb};

/// Whether a spec-line begins here.
pub fn starts_line(input: Input<'_>) -> bool {
    let begins = matches!(input.text(), "SETUP" | "TEARDOWN") || verb(input).is_some();
    begins || matches!(input.kind(), TokenKind::Word | TokenKind::Text) && !is_keyword(input)
}

/// Whether a probe begins here. `ALIVE` is a keyword only before a VALUE line that begins on the same line of text, so a
/// model may have a type of that name.
pub fn starts_probe(input: Input<'_>) -> bool {
    let line = input.skip(1);
    input.is("ALIVE") && !line.starts_line() && (line.is("VALUE") || line.skip(1).is(":") && line.skip(2).is("VALUE"))
}

fn verb(input: Input<'_>) -> Option<Verb> {
    // `WAIT` is a keyword only before a number, so a model may have a type of that name.
    let has_time = || input.skip(1).text().starts_with(|c: char| c.is_ascii_digit());
    Verb::ALL.into_iter().find(|&verb| input.is(verb.keyword()) && (verb != Verb::Wait || has_time()))
}

/// Reads the label of a template. A keyword is not accepted.
pub fn name(input: Input<'_>) -> Parsed<'_, Label> {
    if is_keyword(input) { expected(input, "a name") } else { label(input) }
}

/// Reads a spec-line. `other_part` is tried before each part of the line. It can read parts that only the caller knows,
/// such as `WHERE`, and then returns the position after that part.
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
        like: None,
        scope: None,
        filter: None,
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
            "(" => {
                let (end, clause) = clause(rest)?;
                line.clauses.push(clause);
                end
            }
            "ON" if line.on.is_some() => return twice(),
            "AT" if line.at.is_some() => return twice(),
            "LIKE" if line.like.is_some() => return twice(),
            "SCOPE" if selection::starts_scope(rest) && line.scope.is_some() => return twice(),
            "FILTER" if line.filter.is_some() => return twice(),
            "SCOPE" if selection::starts_scope(rest) => {
                let (end, scope) = cut(selection::scope).parse(next)?;
                line.scope = Some(scope);
                end
            }
            "FILTER" => {
                let (end, filter) = cut(selection::filter).parse(next)?;
                line.filter = Some(filter);
                end
            }
            "ON" => {
                let (end, class) = cut(self::name).parse(next)?;
                line.on = Some(class);
                end
            }
            "AT" => {
                let (end, at) = cut(address).parse(next)?;
                line.at = Some(at);
                end
            }
            // `LIKE` is a keyword only in a CREATE, so a model may have a type of that name.
            "LIKE" if verb == Some(Verb::Create) => {
                let (end, like) = cut(address).parse(next)?;
                line.like = Some(like);
                end
            }
            "INVALID" => {
                let (end, why) = cut(quoted).parse(next)?;
                line.invalid = Some(why);
                end
            }
            "EXPECT" => {
                let (end, expectation) = cut(|input| expect(input, verb)).parse(rest)?;
                line.expectations.push(expectation);
                end
            }
            _ => return Ok((rest, line)),
        };
    }
}

/// `a.b[2].c`, perhaps with a leading dot. A selector that begins with a position is about the root.
pub fn selector(input: Input<'_>) -> Parsed<'_, Selector> {
    let (rest, anchored) = flag(input, ".");
    if is_keyword(rest) && !anchored {
        return expected(rest, "a selector");
    }
    let (rest, first) = alt((word, position)).parse(rest)?;
    let (rest, others) = many0(alt((preceded(token("."), word), position))).parse(rest)?;
    let anchored = anchored || is_position(first.text());
    Ok((rest, Selector { span: input.span_to(rest), anchored, segments: [vec![first], others].concat() }))
}

/// `[2]`
fn position(input: Input<'_>) -> Parsed<'_, Span> {
    if input.is("[") && input.skip(1).kind() == TokenKind::Number && input.skip(2).is("]") {
        Ok((input.skip(3), input.span_to(input.skip(3))))
    } else {
        expected(input, "a name")
    }
}

/// Whether a clause for every node of a type begins here. Brackets may also hold the objects of a class, as
/// `(EVERY vc4TTP)` does.
pub fn starts_type_clause(input: Input<'_>) -> bool {
    let is_followed_by_set = !matches!(input.skip(3).text(), ")" | "|" | "UNDER" | "EXCEPT");
    input.is("(") && input.skip(1).is("EVERY") && input.skip(2).is_upper() && is_followed_by_set
}

/// `(EVERY Type set)`. The clause's selector holds the words of the type's name.
pub fn type_clause(input: Input<'_>) -> Parsed<'_, Clause> {
    let name = input.skip(2);
    let is_two_words = matches!(name.text(), "OBJECT" | "OCTET" | "BIT");
    let rest = name.skip(1 + u32::from(is_two_words && matches!(name.skip(1).text(), "IDENTIFIER" | "STRING")));
    let selector = Selector { span: name.span_to(rest), anchored: false, segments: vec![name.span_to(rest)] };
    rest_of_clause(input, selector, flag(rest, "=").0)
}

/// `(selector set)`, or `(set)` for the root.
pub fn clause(input: Input<'_>) -> Parsed<'_, Clause> {
    let (end, ()) = group(input)?;
    let start = input.skip(1);
    let close = end.back();
    let continues_a_value = |rest: Input<'_>| {
        rest.position() >= close.position()
            || matches!(rest.text(), "|" | ".." | "<" | ":" | "EXCEPT" | "STEP")
            || start.is("ENCODED")
            || start.is("CONTAINING")
    };
    let (rest, selector) = match selector(start) {
        Ok((rest, selector)) if !continues_a_value(rest) => (flag(rest, "=").0, selector),
        _ => (start, Selector { span: start.span_to(close), anchored: true, segments: vec![] }),
    };
    rest_of_clause(input, selector, rest)
}

/// Reads what the clause that begins at `input` says of its nodes. That stands at `rest`.
fn rest_of_clause<'a>(input: Input<'a>, selector: Selector, rest: Input<'a>) -> Parsed<'a, Clause> {
    let (end, ()) = group(input)?;
    let start = input.skip(1);
    let close = end.back();
    let set = |from: Input<'_>| {
        if from.position() < close.position() {
            Ok(from.phrase_to(close))
        } else {
            Err(fatal(specline_source::parse::unexpected(close, "values")))
        }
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
pub fn address<'a>(input: Input<'a>) -> Parsed<'a, Phrase> {
    let one = || {
        alt((token("MIN"), token("MAX"), |input| {
            if is_keyword(input) { expected(input, "a value") } else { value_extent(input) }
        }))
    };
    let term = (one(), after("..", one()), after("STEP", one()));
    let step = (token("/"), cut((label, token("="), separated_list1(alt((token("|"), token("EXCEPT"))), term))));
    let top = |input: Input<'a>| {
        if ObjectName::is_empty_at(input) { token("/").parse(input) } else { expected(input, "`/`") }
    };
    let names = separated_list1(alt((token("|"), token("EXCEPT"))), alt((top, many1(step).map(drop)))).map(drop);
    phrase(alt((names, selector.map(drop)))).parse(input).map_err(|failure| match failure {
        nom::Err::Error(_) => {
            nom::Err::Error(Mistake::Expected(input, "an object's name, as in /managedElementId=1/fabricId=1"))
        }
        failure => failure,
    })
}

/// `EXPECT ...`, on a line with this verb.
pub fn expect(input: Input<'_>, verb: Option<Verb>) -> Parsed<'_, Expect> {
    let (start, quantity) = selection::quantity(input.skip(1))?;
    let next = start.skip(1);
    let (rest, what) = match start.text() {
        "SELECTED" if quantity.is_some() => (next, ExpectKind::Selected),
        "REPLY" => reply_type(next, verb).map(|(rest, ty)| (rest, ExpectKind::Reply(ty)))?,
        "NO" if next.is("REPLY") => reply_type(next.skip(1), verb).map(|(rest, ty)| (rest, ExpectKind::NoReply(ty)))?,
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
        "NO" => return expected(next, "`EVENT`, `OBJECT` or `REPLY`"),
        _ if quantity.is_some() => return expected(start, "`SELECTED`, `VALUE`, `OBJECT`, `REPLY` or `ERROR`"),
        _ => return expected(start, "`REPLY`, `VALUE`, `ERROR`, `ANY`, `[NO] EVENT` or `[NO] OBJECT`"),
    };
    let (rest, (clauses, within)) = (clauses, after("WITHIN", duration)).parse(rest)?;
    Ok((rest, Expect { text: input.phrase_to(rest), quantity, what, clauses, within }))
}

/// The type after `REPLY`, if there is one. A name there could also begin a line with no verb. So after a line that has
/// no verb itself, it is a type only if it has a capital and stands on the same line of text.
fn reply_type(input: Input<'_>, line_verb: Option<Verb>) -> Parsed<'_, Option<ReplyType>> {
    let may_have_type = match line_verb {
        Some(verb) => verb == Verb::Value,
        None => !input.starts_line() && input.text().starts_with(char::is_uppercase),
    };
    let begins_block = input.is("PARALLEL") && input.skip(1).is("{");
    let begins_other_part = verb(input).is_some() || starts_probe(input) || begins_block || input.skip(1).is(":");
    if !may_have_type || input.kind() != TokenKind::Word || is_keyword(input) || begins_other_part {
        return Ok((input, None));
    }
    (opt(terminated(word, token("."))), cut(word)).map(|(module, name)| Some(ReplyType { module, name })).parse(input)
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

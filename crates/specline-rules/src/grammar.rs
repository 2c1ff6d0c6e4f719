//! The grammar of rules. Triggers are spec-lines, and conditions are those of plans.

use std::sync::Arc;

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, opt};
use nom::multi::{many0, many1};
use nom::sequence::preceded;
use specline_case::notation::expression::{Expression, rule_condition, rule_expression};
use specline_case::notation::{self, Expect, ExpectKind, Selector, address, duration, explain, name, selector};
use specline_case::script::test_name;
use specline_source::parse::{
    Parsed, after, braced_list, bracketed, expected, flag, group, list, nested, phrase, quoted, spanned, token, word,
};
use specline_source::{Diagnostic, Dialect, Input, Phrase, SourceFile, TokenKind, Topic};

use crate::syntax::{Cause, Effect, File, Heading, Length, Object, Part, Rule, Type, Variable};

const DECLARATIONS: [&str; 6] = ["RULE", "INVARIANT", "OBJECT", "VARIABLE", "INITIALLY", "DEFINE"];
const OTHER_KEYWORDS: [&str; 9] = ["ACCEPT", "AFTER", "AS", "EMIT", "MAY", "OTHERWISE", "REFUSE", "REPLY", "WHEN"];

/// Parses files as one. After a syntax error it goes on at the next declaration.
pub(crate) fn files(sources: &[Arc<SourceFile>]) -> Result<File, Vec<Diagnostic>> {
    let (mut file, mut problems) = (File::default(), vec![]);
    for source in sources {
        let tokens = Phrase::lex(source, Dialect::Plan);
        let mut input = tokens.input();
        if input.is_empty() {
            problems.push(Diagnostic::error(Topic::Meaning, &input.span(), "this file holds no rule"));
        }
        while !input.is_empty() {
            input = match declaration(input, &mut file) {
                Ok((rest, ())) => flag(rest, ";").0,
                Err(failure) => {
                    problems.push(with_keyword_hint(explain(failure)));
                    input.skip(1).onward().find(|&at| starts_declaration(at)).unwrap_or(input.at_end())
                }
            };
        }
    }
    if problems.is_empty() { Ok(file) } else { Err(problems) }
}

fn starts_declaration(input: Input<'_>) -> bool {
    DECLARATIONS.contains(&input.text()) && input.back().text() != "="
}

fn with_keyword_hint(problem: Diagnostic) -> Diagnostic {
    let written = problem.span.text().to_owned();
    let mut keywords = DECLARATIONS.iter().chain(&OTHER_KEYWORDS);
    match keywords.find(|keyword| keyword.eq_ignore_ascii_case(&written) && **keyword != written) {
        Some(keyword) => problem.hint(format!("keywords are upper case: write `{keyword}`, not `{written}`")),
        None => problem,
    }
}

fn declaration<'a>(input: Input<'a>, file: &mut File) -> Parsed<'a, ()> {
    let rest = input.skip(1);
    match input.text() {
        "RULE" => rule.map(|rule| file.rules.push(rule)).parse(rest),
        "INVARIANT" => (heading, rule_condition).map(|invariant| file.invariants.push(invariant)).parse(rest),
        "OBJECT" => object.map(|object| file.objects.push(object)).parse(rest),
        "VARIABLE" => variable.map(|variable| file.variables.push(variable)).parse(rest),
        "INITIALLY" => list(",", (selector, preceded(becomes_at_first, rule_expression)))
            .map(|starts| file.starts.extend(starts))
            .parse(rest),
        "DEFINE" => (word, preceded(token("AS"), rule_condition)).map(|named| file.definitions.push(named)).parse(rest),
        _ => expected(input, "`RULE`, `INVARIANT`, `OBJECT`, `VARIABLE`, `INITIALLY` or `DEFINE`"),
    }
}

/// Where only a starting value can be meant, `=` is as good as `:=`.
fn becomes_at_first(input: Input<'_>) -> Parsed<'_, ()> {
    token("=")(flag(input, ":").0)
}

fn heading(input: Input<'_>) -> Parsed<'_, Heading> {
    let is_unnamed = OTHER_KEYWORDS.contains(&input.text()) || starts_declaration(input);
    let (rest, (name, span)) = match spanned(test_name).parse(input) {
        Ok(named) if !is_unnamed => named,
        _ => return expected(input, "a name for it"),
    };
    let (rest, requirements) =
        many0(preceded(token("REQUIREMENT"), cut(list(",", quoted)))).parse(flag(rest, ":").0)?;
    Ok((rest, Heading { name, span, requirements: requirements.concat() }))
}

fn object(input: Input<'_>) -> Parsed<'_, Object> {
    let (rest, (label, class, at)) = (word, preceded(opt(token("ON")), name), after("AT", address)).parse(input)?;
    let (rest, starts_absent) = flag(rest, "ABSENT");
    Ok((rest, Object { label, class, at, starts_absent }))
}

fn variable(input: Input<'_>) -> Parsed<'_, Variable> {
    let (rest, (name, ty)) = (word, ty).parse(input)?;
    let (rest, range) = match rest.is("(") {
        true => group(rest).map(|(end, ())| (end, Some(rest.skip(1).phrase_to(end.back()))))?,
        false => (rest, None),
    };
    let (rest, start) = opt(preceded(becomes_at_first, cut(rule_expression))).parse(rest)?;
    Ok((rest, Variable { name, ty, range, start }))
}

fn ty(input: Input<'_>) -> Parsed<'_, Type> {
    match input.text() {
        "ENUMERATED" => cut(braced_list(word)).map(Type::Enumerated).parse(input.skip(1)),
        "SET" => preceded(token("SET OF"), nested(ty)).map(|element| Type::SetOf(Box::new(element))).parse(input),
        _ if !input.is_upper() || starts_declaration(input) => {
            expected(input, "a type, such as `BOOLEAN`, `INTEGER (0..3)` or `ENUMERATED { on, off }`")
        }
        _ => {
            let second = alt((token("STRING"), token("IDENTIFIER"), preceded(token("."), word.map(drop))));
            phrase((word, opt(second))).map(Type::Named).parse(input)
        }
    }
}

fn rule(input: Input<'_>) -> Parsed<'_, Rule> {
    let (rest, (heading, cause)) = (heading, cause).parse(input)?;
    let (rest, is_otherwise) = if matches!(cause, Cause::On(_)) { flag(rest, "OTHERWISE") } else { (rest, false) };
    let (rest, when) = after("WHEN", rule_condition).parse(rest)?;
    let mut rest = match rest.is("THEN") {
        true => rest.skip(1),
        false => return expected(rest, if when.is_some() { "`THEN`" } else { "`WHEN` or `THEN`" }),
    };
    let mut effects = vec![];
    while effects.is_empty() || !(rest.is_empty() || rest.is(";") || starts_declaration(rest)) {
        let (next, effect) = spanned(effect).parse(rest)?;
        effects.push(effect);
        rest = flag(flag(next, ",").0, "AND").0;
    }
    Ok((rest, Rule { heading, cause, is_otherwise, when, effects }))
}

fn cause(input: Input<'_>) -> Parsed<'_, Cause> {
    match input.text() {
        "ON" => notation::line(input.skip(1), |_| Ok(None)).map(|(rest, line)| (rest, Cause::On(Box::new(line)))),
        "AFTER" => (spanned(length), after("WITHIN", duration))
            .map(|((length, span), tolerance)| Cause::After { length, tolerance, span })
            .parse(input.skip(1)),
        _ => expected(input, "`ON` and a trigger, or `AFTER` and a time"),
    }
}

fn length(input: Input<'_>) -> Parsed<'_, Length> {
    if let Ok((rest, time)) = duration(input) {
        return Ok((rest, Length::Fixed(time)));
    }
    let (rest, count) = rule_expression(input)?;
    let one = Phrase::lex(&SourceFile::new("", format!("1 {}", rest.text())), Dialect::Plan);
    match duration(one.input()) {
        Ok((_, unit)) => Ok((rest.skip(1), Length::Of(count, crate::time::millis(unit)))),
        Err(_) => expected(rest, "a unit of time: `ms`, `s`, `min` or `h`"),
    }
}

fn effect(input: Input<'_>) -> Parsed<'_, Effect> {
    let rest = input.skip(1);
    match input.text() {
        "ACCEPT" => Ok((rest, Effect::Accept)),
        "MAY" if rest.is("REFUSE") => Ok((rest.skip(1), Effect::MayRefuse)),
        "MAY" if rest.is("EMIT") => emission(rest.skip(1), true),
        "MAY" => expected(rest, "`REFUSE` or `EMIT`"),
        "EMIT" => emission(rest, false),
        "REFUSE" => refusal(input),
        "REPLY" if rest.is("ANY") => Ok((rest.skip(1), Effect::ReplyAny)),
        "REPLY" if rest.is("(") => many1(part).map(Effect::Reply).parse(rest),
        "REPLY" => whole_value.map(|part| Effect::Reply(vec![part])).parse(rest),
        verb @ ("CREATE" | "DELETE") => word.map(|object| Effect::Exist(verb == "CREATE", object)).parse(rest),
        verb @ ("ADD" | "REMOVE") => (selector, bracketed("(", rule_expression, ")"))
            .map(|(set, element)| Effect::Member(verb == "ADD", set, element))
            .parse(rest),
        _ => match selector(input) {
            Ok((rest, target)) if rest.is(":") && rest.skip(1).is("=") => match flag(rest.skip(2), "ANY") {
                (end, true) => Ok((end, Effect::Assign(target, None))),
                (rest, false) => rule_expression(rest).map(|(end, value)| (end, Effect::Assign(target, Some(value)))),
            },
            Ok((rest, _)) if rest.is("=") => expected(rest, "`:=`, which gives a value; `=` only compares"),
            _ => expected(input, "an effect: `name := value`, `REPLY`, `REFUSE`, `EMIT` or `ACCEPT`"),
        },
    }
}

fn refusal(input: Input<'_>) -> Parsed<'_, Effect> {
    let start = input.skip(1);
    let (rest, error) = match start.is("ANY") {
        true => (start.skip(1), None),
        false if starts_declaration(start) => return expected(start, "an error's name, or `ANY`"),
        false => name.map(Some).parse(start).or(expected(start, "an error's name, or `ANY`"))?,
    };
    let expect = Expect { text: input.phrase_to(rest), what: ExpectKind::Error(error), clauses: vec![], within: None };
    Ok((rest, Effect::Refuse(expect)))
}

fn emission(input: Input<'_>, is_optional: bool) -> Parsed<'_, Effect> {
    (name, after("AT", word), many0(part))
        .map(|(notification, object, parts)| Effect::Emit { is_optional, notification, object, parts })
        .parse(input)
}

fn whole_value(input: Input<'_>) -> Parsed<'_, Part> {
    let at_root = |value: Expression| (Selector { span: value.span(), anchored: true, segments: vec![] }, value);
    rule_expression.map(at_root).parse(input)
}

/// `(selector expression)`, or `(expression)` for the whole value.
fn part(input: Input<'_>) -> Parsed<'_, Part> {
    fn inside(input: Input<'_>) -> Parsed<'_, Part> {
        let is_negative_number =
            |at: Input<'_>| at.skip(1).kind() == TokenKind::Number && at.skip(1).touches_previous();
        match selector(input) {
            Ok((rest, _)) if rest.is("-") && !is_negative_number(rest) => whole_value(input),
            Ok((rest, place)) if !matches!(rest.text(), ")" | "+" | "*" | ":") => {
                rule_expression(flag(rest, "=").0).map(|(end, value)| (end, (place, value)))
            }
            _ => whole_value(input),
        }
    }
    bracketed("(", inside, ")").parse(input)
}

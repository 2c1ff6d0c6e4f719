//! Parses assignments and the macros of 1988, and finds the next assignment after an error.

use std::sync::Arc;

use nom::Parser;
use nom::combinator::opt;
use nom::sequence::{preceded, terminated};
use specline_source::parse::{Parsed, braced_list, diagnose, expected, group, phrase, token, unexpected, word};
use specline_source::{Diagnostic, Input, TokenKind};

use super::class::object_class;
use super::module::starts_module;
use super::types::{is_reserved, ty};
use super::value::assigned_value;
use crate::ast::{Assignment, Body, Form, Parameter, Type};

/// How many tokens after a name are searched for `::=`, to decide whether an assignment begins there.
const LONGEST_HEAD: usize = 120;

/// Reads an assignment. It fails only if no name stands here. After any later error, the body is [`Body::Broken`].
pub(super) fn assignment(input: Input<'_>) -> Parsed<'_, Assignment> {
    if input.kind() != TokenKind::Word || is_reserved(input.text()) && !input.skip(1).is("::=") {
        return expected(input, "a definition or `END`");
    }
    let (rest, (parameters, body)) =
        (parameters, |rest| body(input, rest)).parse(input.skip(1)).unwrap_or_else(|failure| {
            // Look for the next assignment only after this one's own `::=`.
            let sign = input.onward().take(LONGEST_HEAD).find(|at| at.is("::=")).filter(|_| starts_assignment(input));
            let rest = next_assignment(sign.unwrap_or(input).skip(1));
            (rest, (vec![], Body::Broken(diagnose(failure))))
        });
    let text = input.phrase_to(rest);
    let mut assignment = Assignment { name: input.span(), parameters, text, tagging: None, body };
    // Stray tokens here were meant as part of this definition. Without them it would be wrong, so it is broken.
    let is_left_over = matches!(rest.text(), "SIZE" | "FROM" | "WITH" | "OPTIONAL" | "DEFAULT")
        || matches!(rest.kind(), TokenKind::Symbol | TokenKind::Invalid) && !rest.is(";") && !rest.starts_line();
    if is_left_over {
        assignment.body = Body::Broken(left_over(rest));
        return Ok((next_assignment(rest.skip(1)), assignment));
    }
    Ok((rest, assignment))
}

/// The error for tokens that follow a complete definition, such as the constraint in `IA5String FROM ("a")`.
fn left_over(input: Input<'_>) -> Diagnostic {
    let error = unexpected(input, "the next definition");
    let argument = match input.text() {
        "SIZE" | "FROM" => input.skip(1),
        "WITH" => input.skip(2),
        _ => return error,
    };
    let error = error.hint("a constraint stands in round brackets");
    match group(argument) {
        Ok((end, ())) if argument.is("(") || argument.is("{") => {
            let constraint = input.span_to(end);
            error.fix(&constraint, format!("({})", constraint.text()))
        }
        _ => error,
    }
}

fn parameters(input: Input<'_>) -> Parsed<'_, Vec<Parameter>> {
    let governor = opt(terminated(ty, token(":")));
    let parameter = (governor, word).map(|(governor, name)| Parameter { governor, name });
    if input.is("{") { braced_list(parameter).parse(input) } else { Ok((input, vec![])) }
}

fn body<'a>(name: Input<'a>, input: Input<'a>) -> Parsed<'a, Body> {
    if let Ok((rest, ())) = token("::=")(input) {
        return type_or_class(rest);
    }
    if let Ok((rest, ())) = token("MACRO ::=")(input) {
        if !rest.is("BEGIN") {
            return Ok((rest.skip(1), Body::Macro));
        }
        let end = rest.onward().find(|at| at.is("END") || at.is("MACRO")).unwrap_or(rest.at_end());
        return token("END").map(|()| Body::Macro).parse(end);
    }
    let (rest, governor) =
        ty(input).or_else(|failure| if input.is_upper() { Err(failure) } else { expected(input, "`::=`") })?;
    if !rest.is("::=") && may_be_macro(&governor) && rest.is_upper() {
        let end = rest.onward().find(|at| at.is("::=") || at.is("END")).unwrap_or(rest);
        return preceded(token("::="), assigned_value).map(Body::MacroValue).parse(end);
    }
    let (rest, ()) = token("::=")(rest)?;
    if name.is_upper() && rest.is("{") {
        phrase(group).parse(rest).map(|(rest, set)| (rest, Body::Set(governor, set)))
    } else {
        assigned_value(rest).map(|(rest, value)| (rest, Body::Value(governor, value)))
    }
}

fn type_or_class(input: Input<'_>) -> Parsed<'_, Body> {
    if input.is("CLASS") {
        return object_class.map(|class| Body::Class(Arc::new(class))).parse(input);
    }
    let (rest, assigned) = ty(input)?;
    if !may_be_macro(&assigned) || !rest.is_upper() || rest.is("END") || starts_assignment(rest) {
        return Ok((rest, Body::Type(assigned)));
    }
    if input.is("TEXTUAL-CONVENTION") {
        let syntax = rest.onward().find(|at| at.is("SYNTAX") || at.is("::=")).unwrap_or(rest);
        return preceded(token("SYNTAX"), ty).map(Body::Type).parse(syntax);
    }
    Ok((next_assignment(rest), Body::Macro))
}

/// Whether `ty` could be a macro's name, which has no small letters (X.208 A.2.8).
fn may_be_macro(ty: &Type) -> bool {
    matches!(&ty.form, Form::Reference(reference) if !reference.name.text().contains(char::is_lowercase))
}

/// Whether an assignment begins here: a name, and soon after it `::=`.
pub(super) fn starts_assignment(input: Input<'_>) -> bool {
    if input.kind() != TokenKind::Word || is_reserved(input.text()) {
        return false;
    }
    let Some(sign) = input.onward().take(LONGEST_HEAD).find(|at| at.is("::=") || at.is(";")) else { return false };
    let Some(Ok((rest, _))) = sign.is("::=").then(|| parameters(input.skip(1))) else { return false };
    if rest.position() == sign.position() || rest.is("MACRO") {
        return true;
    }
    let Ok((end, governor)) = ty(rest) else { return false };
    if end.position() == sign.position() {
        // If `a` ends one line and `B ::=` begins the next, then `a` is the end of the previous definition.
        return !rest.starts_line() || input.is_lower() && matches!(sign.skip(1).text(), "{");
    }
    input.is_lower() && input.starts_line() && !rest.starts_line() && may_be_macro(&governor) && end.is_upper()
}

/// The next place where the module ends, or where an assignment begins at the start of a line or after a bracket.
pub(super) fn next_assignment(input: Input<'_>) -> Input<'_> {
    let may_begin = |at: Input<'_>| at.starts_line() || matches!(at.back().text(), "}" | ")");
    let resumes = |&at: &Input<'_>| at.is("END") || may_begin(at) && (starts_assignment(at) || starts_module(at));
    input.onward().find(resumes).unwrap_or(input.at_end())
}

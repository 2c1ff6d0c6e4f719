//! Information object classes (X.681), and objects in the syntax that their class defines.

use nom::Parser;
use nom::combinator::cut;
use nom::multi::many0;
use nom::sequence::preceded;
use specline_source::parse::{
    Parsed, after, braced_list, bracketed, fatal, flag, group, list, of_kind, phrase, token, unexpected,
};
use specline_source::{Diagnostic, Input, Phrase, Span, TokenKind, Topic};

use super::types::ty;
use super::value::{value_extent, value_of_1988};
use crate::ast::{Field, FieldKind, Form, ObjectClass, Syntax};

/// An object's settings, each with the index of its field in the class.
pub(crate) type Settings = Vec<(usize, Phrase)>;

pub(super) fn object_class(input: Input<'_>) -> Parsed<'_, ObjectClass> {
    let syntax = after("WITH SYNTAX", bracketed("{", many0(syntax), "}"));
    preceded(token("CLASS"), (braced_list(field), syntax))
        .map(|(fields, syntax)| ObjectClass { fields, syntax })
        .parse(input)
}

fn field_name(input: Input<'_>) -> Parsed<'_, Span> {
    of_kind(TokenKind::Field, "a field such as `&id`")(input)
}

fn field(input: Input<'_>) -> Parsed<'_, Field> {
    let (after_name, name) = field_name(input)?;
    let (rest, governor) = match after_name.text() {
        "," | "}" | "OPTIONAL" | "DEFAULT" => (after_name, None),
        _ if after_name.kind() == TokenKind::Field => list(".", field_name).map(|_| None).parse(after_name)?,
        _ => ty.map(Some).parse(after_name)?,
    };
    let is_capitalised = name.text().as_bytes()[1].is_ascii_uppercase();
    let has_governor = rest.position() != after_name.position();
    let kind = if !is_capitalised {
        FieldKind::One
    } else if has_governor {
        FieldKind::Set
    } else {
        FieldKind::Type
    };
    let (rest, is_unique) = flag(rest, "UNIQUE");
    let (rest, optional) = flag(rest, "OPTIONAL");
    let (rest, default) = after("DEFAULT", |input| setting(input, kind)).parse(rest)?;
    Ok((rest, Field { name, governor, kind, is_unique, optional, default }))
}

fn syntax(input: Input<'_>) -> Parsed<'_, Syntax> {
    match input.kind() {
        TokenKind::Field => Ok((input.skip(1), Syntax::Field(input.span()))),
        _ if input.is_upper() || input.is(",") => Ok((input.skip(1), Syntax::Literal(input.span()))),
        _ => bracketed("[", many0(syntax), "]").map(Syntax::Optional).parse(input),
    }
}

fn setting(input: Input<'_>, kind: FieldKind) -> Parsed<'_, Phrase> {
    match kind {
        FieldKind::Type => phrase(ty).parse(input),
        FieldKind::Set if input.is("{") => phrase(group).parse(input),
        FieldKind::Set => phrase(value_extent).parse(input),
        FieldKind::One => phrase(value_of_1988).parse(input),
    }
}

/// `{ ... }`: an object of `class`.
pub(crate) fn object<'a>(input: Input<'a>, class: &ObjectClass) -> Parsed<'a, Settings> {
    let Some(syntax) = &class.syntax else {
        return braced_list(|input| field_name(input).and_then(|(rest, name)| field_setting(rest, class, &name)))
            .parse(input);
    };
    let mut settings = vec![];
    let (rest, ()) = bracketed("{", |input| defined_syntax(input, class, syntax, &mut settings), "}").parse(input)?;
    Ok((rest, settings))
}

fn field_setting<'a>(input: Input<'a>, class: &ObjectClass, name: &Span) -> Parsed<'a, (usize, Phrase)> {
    let Some(index) = class.fields.iter().position(|field| field.name.text() == name.text()) else {
        return Err(fatal(Diagnostic::error(Topic::Undefined, name, format!("the class has no `{}`", name.text()))));
    };
    cut(|input| setting(input, class.fields[index].kind)).map(|setting| (index, setting)).parse(input)
}

fn defined_syntax<'a>(
    mut input: Input<'a>,
    class: &ObjectClass,
    syntax: &[Syntax],
    settings: &mut Settings,
) -> Parsed<'a, ()> {
    for part in syntax {
        input = match part {
            Syntax::Literal(literal) if input.is(literal.text()) => input.skip(1),
            Syntax::Literal(literal) => return Err(fatal(unexpected(input, &format!("`{}`", literal.text())))),
            Syntax::Field(name) => {
                let (rest, setting) = field_setting(input, class, name)?;
                settings.push(setting);
                rest
            }
            Syntax::Optional(group) if opens(input, group) => defined_syntax(input, class, group, settings)?.0,
            Syntax::Optional(_) => input,
        };
    }
    Ok((input, ()))
}

/// Whether an optional group of a class's `WITH SYNTAX` begins here.
fn opens(input: Input<'_>, group: &[Syntax]) -> bool {
    match group {
        [Syntax::Literal(word), rest @ ..] => {
            input.is(word.text()) && (!matches!(rest, [Syntax::Literal(_), ..]) || opens(input.skip(1), rest))
        }
        [Syntax::Optional(first), rest @ ..] => opens(input, first) || opens(input, rest),
        [Syntax::Field(_), ..] => {
            let is_literal = input.is_upper() && !input.text().contains(char::is_lowercase);
            !input.is("}") && (!is_literal || ty(input).is_ok_and(|(_, ty)| !matches!(ty.form, Form::Reference(_))))
        }
        [] => false,
    }
}

//! Parses types.

use std::sync::Arc;

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, opt, value};
use nom::multi::many0;
use nom::sequence::{preceded, terminated};
use specline_source::parse::{
    Parsed, Production, after, braced_list, bracketed, expected, flag, group, list, nested, of_kind, phrase, token,
    word,
};
use specline_source::{Input, Phrase, TokenKind};

use super::constraint::{constraint, exception, size_constraint};
use super::module::tagging;
use super::value::{starts_value_reference, value_extent, value_of_1988};
use crate::TagClass;
use crate::ast::{Form, Instruction, Item, Member, Numbered, Reference, Shape, Type};

/// The reserved words that cannot begin a type.
pub(super) fn is_reserved(word: &str) -> bool {
    matches!(
        word,
        "ABSENT"
            | "ALL"
            | "BEGIN"
            | "BY"
            | "COMPONENT"
            | "COMPONENTS"
            | "DEFAULT"
            | "DEFINITIONS"
            | "END"
            | "EXCEPT"
            | "EXPLICIT"
            | "EXPORTS"
            | "FALSE"
            | "FROM"
            | "IMPLICIT"
            | "IMPORTS"
            | "INCLUDES"
            | "MAX"
            | "MIN"
            | "MINUS-INFINITY"
            | "NOT-A-NUMBER"
            | "OF"
            | "OPTIONAL"
            | "PLUS-INFINITY"
            | "PRESENT"
            | "SIZE"
            | "TRUE"
            | "UNIQUE"
            | "WITH"
    )
}

pub(crate) fn ty(mut input: Input<'_>) -> Parsed<'_, Type> {
    let mut instructions = vec![];
    while starts_instruction(input) {
        let rest = group(input)?.0;
        let encoding = input.skip(2).is(":").then(|| input.skip(1).span());
        instructions.push(Instruction { span: input.span_to(rest), encoding });
        input = rest;
    }
    let (mut rest, mut ty) = match input.text() {
        "SEQUENCE" | "SET" if !input.skip(1).is("{") => list_type(input)?,
        _ => form(input).map(|(rest, form)| {
            (rest, Type { span: input.span_to(rest), form, constraints: vec![], instructions: vec![] })
        })?,
    };
    ty.instructions = instructions;
    // `OCTET STRING SIZE (4)` lacks the brackets around its constraint, but can mean only one thing.
    if rest.is("SIZE") && rest.skip(1).is("(") {
        let (next, size) = size_constraint(rest)?;
        ty.constraints.push(Arc::new(size));
        rest = next;
    }
    let takes_table = match &ty.form {
        Form::Reference(reference) => !reference.fields.is_empty(),
        form => matches!(form, Form::Associated("InstanceOf")),
    };
    while rest.is("(") {
        let (next, constraint) = constraint(rest, takes_table)?;
        ty.constraints.push(Arc::new(constraint));
        rest = next;
    }
    Ok((rest, ty))
}

/// Whether an encoding instruction begins here, and not a tag (X.680 31.3).
fn starts_instruction(input: Input<'_>) -> bool {
    let first = input.skip(1);
    let starts_tag = matches!(first.text(), "TAG" | "UNIVERSAL" | "APPLICATION" | "PRIVATE");
    input.is("[") && first.is_upper() && !starts_tag && !starts_value_reference(first)
}

fn form(input: Input<'_>) -> Parsed<'_, Form> {
    let rest = input.skip(1);
    let (rest, shape) = match input.text() {
        "[" => return tagged(input),
        "EMBEDDED" => return value(Form::Associated("EmbeddedPdv"), cut(token("PDV"))).parse(rest),
        "CHARACTER" => return value(Form::Associated("CharacterString"), cut(token("STRING"))).parse(rest),
        "INSTANCE" => return value(Form::Associated("InstanceOf"), cut((token("OF"), reference))).parse(rest),
        "BOOLEAN" => (rest, Shape::Boolean),
        "NULL" => (rest, Shape::Null),
        "REAL" => (rest, Shape::Real),
        "RELATIVE-OID" => (rest, Shape::RelativeOid),
        "OCTET" => cut(token("STRING")).map(|()| Shape::Octets).parse(rest)?,
        "OBJECT" => cut(token("IDENTIFIER")).map(|()| Shape::Oid).parse(rest)?,
        "INTEGER" => named_numbers.map(Shape::Integer).parse(rest)?,
        "BIT" => cut(preceded(token("STRING"), named_numbers)).map(Shape::Bits).parse(rest)?,
        "ENUMERATED" => cut(items(numbered)).map(Shape::Enumerated).parse(rest)?,
        "CHOICE" => cut(items(member)).map(Shape::Choice).parse(rest)?,
        "SEQUENCE" | "SET" => {
            cut(items(member)).map(|members| Shape::Record { is_set: input.is("SET"), members }).parse(rest)?
        }
        "ANY" => after("DEFINED BY", word).map(|defined_by| Shape::Any { defined_by }).parse(rest)?,
        _ if input.is_lower() && rest.is("<") => {
            let selection = |choice| Form::Selection { alternative: input.span(), choice: Box::new(choice) };
            return cut(nested(ty)).map(selection).parse(rest.skip(1));
        }
        text if input.is_upper() && !is_reserved(text) || starts_field_of_object(input) => {
            return reference.map(Form::Reference).parse(input);
        }
        "IMPLICIT" | "EXPLICIT" => return expected(input, "a type, or a tag such as `[0]` before this keyword"),
        _ => return expected(input, "a type"),
    };
    Ok((rest, Form::Shape(Arc::new(shape))))
}

fn starts_field_of_object(input: Input<'_>) -> bool {
    input.is_lower() && input.skip(1).is(".") && input.skip(2).kind() == TokenKind::Field
}

fn tagged(input: Input<'_>) -> Parsed<'_, Form> {
    let class = alt((
        value(TagClass::Universal, token("UNIVERSAL")),
        value(TagClass::Application, token("APPLICATION")),
        value(TagClass::Private, token("PRIVATE")),
    ));
    let (rest, (class, number)) =
        bracketed("[", (preceded(opt(token("TAG :")), opt(class)), phrase(value_extent)), "]").parse(input)?;
    let (rest, (mode, inner)) = (opt(tagging), cut(nested(ty))).parse(rest)?;
    Ok((rest, Form::Tagged { class: class.unwrap_or(TagClass::Context), number, mode, inner: Box::new(inner) }))
}

/// Reads `SEQUENCE OF` or `SET OF`. In X.208, `SET` alone means `SET OF ANY`. Today it is surely a mistake, so it is an
/// error here.
fn list_type(input: Input<'_>) -> Parsed<'_, Type> {
    let (rest, size) = opt(alt((|input| constraint(input, false), size_constraint))).parse(input.skip(1))?;
    let (rest, ()) = cut(|rest| token("OF")(rest).or(expected(rest, "`{` or `OF`"))).parse(rest)?;
    let (rest, element) = cut(nested(ty)).parse(rest.skip(u32::from(starts_with_identifier(rest))))?;
    let form = Form::Shape(Arc::new(Shape::List { is_set: input.is("SET"), element }));
    let constraints = size.into_iter().map(Arc::new).collect();
    Ok((rest, Type { span: input.span_to(rest), form, constraints, instructions: vec![] }))
}

pub(crate) fn reference(input: Input<'_>) -> Parsed<'_, Reference> {
    let is_qualified = input.is_upper() && input.skip(1).is(".") && input.skip(2).kind() == TokenKind::Word;
    let (rest, name) = word(input.skip(if is_qualified { 2 } else { 0 }))?;
    let (rest, arguments) = if rest.is("{") { braced_list(argument).parse(rest)? } else { (rest, vec![]) };
    let (rest, fields) = many0(preceded(token("."), of_kind(TokenKind::Field, "a field"))).parse(rest)?;
    Ok((rest, Reference { module: is_qualified.then(|| input.span()), name, arguments, fields }))
}

/// Skips an actual parameter. Whether it is a type, a value or an object is known only where it is used.
fn argument(input: Input<'_>) -> Parsed<'_, Phrase> {
    let mut rest = input;
    while !matches!(rest.text(), "," | "}" | ")" | "]" | "::=" | "END" | "") {
        rest = if matches!(rest.text(), "{" | "(" | "[") { group(rest)?.0 } else { rest.skip(1) };
    }
    if rest.position() == input.position() { expected(input, "a parameter") } else { Ok((rest, input.phrase_to(rest))) }
}

fn named_numbers(input: Input<'_>) -> Parsed<'_, Vec<Numbered>> {
    // Some models put an extension marker here. It has no meaning, and is ignored.
    let item = alt((token("...").map(|()| None), numbered.map(Some)));
    let (rest, items) = if input.is("{") { braced_list(item).parse(input)? } else { (input, vec![]) };
    Ok((rest, items.into_iter().flatten().collect()))
}

pub(crate) fn numbered(input: Input<'_>) -> Parsed<'_, Numbered> {
    (word, opt(bracketed("(", phrase(value_extent), ")"))).map(|(name, number)| Numbered { name, number }).parse(input)
}

fn items<'a, T>(one: fn(Input<'a>) -> Parsed<'a, T>) -> impl Production<'a, Vec<Item<T>>> {
    braced_list(move |input: Input<'a>| match (input.text(), input.skip(1).text()) {
        ("...", _) => opt(exception).map(|_| Item::Marker).parse(input.skip(1)),
        ("[", "[") => {
            let version = opt((of_kind(TokenKind::Number, "a version"), token(":")));
            terminated(preceded(version, list(",", one)), token("] ]")).map(Item::Group).parse(input.skip(2))
        }
        _ => one.map(Item::One).parse(input),
    })
}

fn starts_with_identifier(input: Input<'_>) -> bool {
    input.is_lower() && !input.skip(1).is("<") && !starts_field_of_object(input)
}

fn member(input: Input<'_>) -> Parsed<'_, Member> {
    if let (rest, true) = flag(input, "COMPONENTS OF") {
        return ty.map(Member::ComponentsOf).parse(rest);
    }
    let name = starts_with_identifier(input).then(|| input.span());
    let (rest, ty) = ty(input.skip(u32::from(name.is_some())))?;
    let (rest, optional) = flag(rest, "OPTIONAL");
    let (rest, default) = after("DEFAULT", phrase(value_of_1988)).parse(rest)?;
    Ok((rest, Member::Component { name, ty, optional, default }))
}

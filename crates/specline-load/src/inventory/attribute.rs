//! Reads the line that gives an attribute's value.

use itertools::Itertools;
use nom::Parser;
use specline_asn1::{Oid, Strictness, Tag, TypeId, ber, notation};
use specline_case::LineScope;
use specline_element::inventory::read_encoding;
use specline_element::{AttributeValue, global_form};
use specline_gdmo::grammar::label;
use specline_gdmo::{Attribute, Class, Id, Label, Model, NameBinding, Package, Template, x721};
use specline_source::parse::{Parsed, braced_list, expected, fatal, flag, whole};
use specline_source::{Diagnostic, Input, Outcome, Phrase, TokenKind, Topic};

/// What a line says about an attribute.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Given {
    Value(AttributeValue),
    Absent(Oid),
}

impl Given {
    pub(super) fn attribute(&self) -> &Oid {
        match self {
            Self::Value(held) => &held.attribute,
            Self::Absent(attribute) => attribute,
        }
    }
}

/// The objects to which a line belongs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Owner {
    /// `None` if the model lacks their class.
    pub class: Option<Id<Class>>,
    /// Whether they are listed `EXACTLY`. They may then have attributes and values that their class does not permit.
    pub is_exact: bool,
}

/// Reads `attribute value`, `attribute ENCODED '..'H` or `attribute ABSENT`.
pub(super) fn read(model: &Model, owner: Owner, line: &Phrase) -> Outcome<Given> {
    whole(line, |input| {
        let (rest, (attribute, syntax)) = match dotted(input) {
            Some(parsed) => parsed.map(|(rest, oid)| (rest, (oid, None)))?,
            None => labelled(model, owner, input).map(|(rest, (oid, syntax))| (rest, (oid, Some(syntax))))?,
        };
        if let (rest, true) = flag(rest, "ABSENT") {
            return Ok((rest, Given::Absent(attribute)));
        }
        let (rest, value) = match (flag(rest, "ENCODED"), syntax) {
            ((rest, true), _) | ((rest, _), None) => encoding(rest)?,
            (_, Some(syntax)) => match registrations(model, &attribute, rest) {
                Some(parsed) => parsed?,
                None => value(model, syntax.map_err(fatal)?, rest)?,
            },
        };
        Ok((rest, Given::Value(AttributeValue { attribute, value })))
    })
}

/// An attribute's label. Returns its registration and the syntax that its values must have.
fn labelled<'a>(model: &Model, owner: Owner, input: Input<'a>) -> Parsed<'a, (Oid, Outcome<TypeId>)> {
    let (rest, label) = label(input)?;
    let candidates = model.candidates::<Attribute>(&label).map_err(fatal)?;
    let class = owner.class.map(|class| &model[class]);
    let fields = candidates.iter().filter_map(|&id| class?.field(id)).collect_vec();
    let (id, syntax) = match (&fields[..], class) {
        ([field], _) if !owner.is_exact => (field.attribute, Some(field.widest_syntax.clone())),
        ([], Some(class)) if !owner.is_exact => {
            let name = label.name.text();
            let message = format!("the class `{}` has no attribute `{name}`", class.head.name());
            let own = class.fields.iter().map(|field| model[field.attribute].head.name());
            let error = Diagnostic::error(Topic::Undefined, &label.span(), message);
            return Err(fatal(error.suggest(name, own.chain(["OBJECT", "PACKAGES"]))));
        }
        ([], _) => (one_of(model, &label, candidates).map_err(fatal)?, None),
        _ => (one_of(model, &label, fields.iter().map(|field| field.attribute).collect()).map_err(fatal)?, None),
    };
    let oid = model[id].head.oid().map_err(fatal)?.clone();
    Ok((rest, (oid, syntax.unwrap_or_else(|| model[id].syntax.clone()))))
}

/// The one template that a label means. Editions that share a registration count as one.
fn one_of<T: Template>(model: &Model, label: &Label, mut candidates: Vec<Id<T>>) -> Outcome<Id<T>> {
    let oid = |id: Id<T>| model[id].head().known_oid();
    if let Ok(Some(shared)) = candidates.iter().map(|&id| oid(id)).all_equal_value()
        && let Some(&first) = model.registered_as::<T>(shared).iter().find(|id| candidates.contains(id))
    {
        candidates = vec![first];
    }
    model.only(label, candidates)
}

/// A template's label or its dotted identifier. Returns the identifier.
pub(super) fn registration<'a, T: Template>(model: &Model, input: Input<'a>) -> Parsed<'a, Oid> {
    dotted(input).unwrap_or_else(|| {
        let (rest, label) = label(input)?;
        let id = model.candidates::<T>(&label).and_then(|all| one_of(model, &label, all)).map_err(fatal)?;
        Ok((rest, model[id].head().oid().map_err(fatal)?.clone()))
    })
}

/// The value of `objectClass`, `nameBinding` or `packages`, if it is written with the labels of templates.
fn registrations<'a>(model: &Model, attribute: &Oid, input: Input<'a>) -> Option<Parsed<'a, Vec<u8>>> {
    let is_label = |input: Input<'_>| match input.kind() {
        TokenKind::Word => !input.skip(1).is(":"),
        kind => matches!(kind, TokenKind::Text | TokenKind::Real),
    };
    if x721::OBJECT_CLASS.is(attribute) && is_label(input) {
        Some(registration::<Class>(model, input).map(|(rest, oid)| (rest, global_form(&oid))))
    } else if x721::NAME_BINDING.is(attribute) && is_label(input) {
        Some(registration::<NameBinding>(model, input).map(|(rest, oid)| (rest, ber::encode_oid(Tag::OID, &oid))))
    } else if x721::PACKAGES.is(attribute) && input.is("{") && is_label(input.skip(1)) {
        let listed = braced_list(|input| registration::<Package>(model, input)).parse(input);
        Some(listed.map(|(rest, oids)| {
            let mut set = vec![];
            let members = oids.iter().flat_map(|oid| ber::encode_oid(Tag::OID, oid));
            ber::write_nested(Tag::SET, &mut set, |out| out.extend(members));
            (rest, set)
        }))
    } else {
        None
    }
}

fn value<'a>(model: &Model, syntax: TypeId, input: Input<'a>) -> Parsed<'a, Vec<u8>> {
    let schema = &model.schema;
    let (rest, value) = notation::read(&mut LineScope { model, earlier: &[] }, syntax, input)?;
    if value.is_deferred() {
        return Err(fatal(Diagnostic::error(
            Topic::Value,
            &input.span_to(rest),
            "an inventory does not know `TESTER`",
        )));
    }
    let value = schema.canonical(syntax, value);
    // Release 0.1 did not check contents, and wrote them into inventories as it found them.
    if let Err(violation) = schema.conform(syntax, &value, Strictness::Known)
        && !violation.is_about_contents
    {
        let hint = "to give such a value on purpose, write its BER: `ENCODED '020100'H`";
        return Err(fatal(violation.at(&input.span_to(rest)).hint(hint)));
    }
    Ok((rest, ber::encode(schema, syntax, &value)))
}

/// `'020101'H`
pub(super) fn encoding(input: Input<'_>) -> Parsed<'_, Vec<u8>> {
    if input.kind() != TokenKind::Hex {
        return expected(input, "BER in hexadecimal, such as '020101'H");
    }
    let octets =
        read_encoding(input.text()).map_err(|why| fatal(Diagnostic::error(Topic::Value, &input.span(), why)))?;
    Ok((input.skip(1), octets))
}

/// `2.9.3.2.7.31`, if a number is next. The lexer splits it into numbers, reals and dots.
pub(super) fn dotted(input: Input<'_>) -> Option<Parsed<'_, Oid>> {
    let is_number = |token: Input<'_>| matches!(token.kind(), TokenKind::Number | TokenKind::Real);
    is_number(input).then(|| {
        let mut rest = input.skip(1);
        while (is_number(rest) || rest.is(".")) && rest.touches_previous() {
            rest = rest.skip(1);
        }
        let span = input.span_to(rest);
        let oid = span.text().parse().map_err(|why: String| fatal(Diagnostic::error(Topic::Syntax, &span, why)))?;
        Ok((rest, oid))
    })
}

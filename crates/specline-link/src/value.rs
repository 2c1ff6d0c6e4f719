//! Reads values from JSON, as `specline_asn1::json` writes them. An object's name may also be a string such as
//! `/fabricId=1`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use specline_asn1::{Bits, Cell, Enclosing, Extent, Kind, Open, Real, TypeId, Value};
use specline_gdmo::{Model, ObjectName};
use specline_source::parse::whole;
use specline_source::{Dialect, MAX_NESTING, Phrase, SourceFile};

/// The longest integer that is read, in digits.
const MAX_DIGITS: usize = 10_000;

/// Parses a name such as `/managedElementId=1/fabricId=1`, or `/` for the root.
pub(crate) fn read_name(model: &Model, text: &str) -> Result<ObjectName, String> {
    if text == "/" {
        return Ok(ObjectName::default());
    }
    let phrase = Phrase::lex(&SourceFile::new("", text), Dialect::Plan);
    whole(&phrase, |input| model.read_name(input)).map_err(|problem| format!("in a name, {}", problem.message))
}

/// Reads a value of `ty` and makes it canonical. Constraints are not checked here, because breaking one is the
/// element's fault and must fail the case.
pub(crate) fn read(model: &Model, ty: TypeId, json: &RawValue) -> Result<Value, String> {
    node(model, ty, json, &Enclosing::default(), 0).map(|value| model.schema.canonical(ty, value))
}

fn parse<'j, T: Deserialize<'j>>(json: &'j RawValue) -> Option<T> {
    serde_json::from_str(json.get()).ok()
}

fn node(model: &Model, ty: TypeId, json: &RawValue, enclosing: &Enclosing<'_>, depth: usize) -> Result<Value, String> {
    let schema = &model.schema;
    let kind = schema.kind(ty);
    let unfit =
        || format!("{} is not a value of {}", json.get().chars().take(60).collect::<String>(), schema.type_name(ty));
    let inner = |ty, json, enclosing: &Enclosing<'_>| node(model, ty, json, enclosing, depth + 1);
    let members = || {
        let members: BTreeMap<String, &RawValue> = parse(json).ok_or_else(unfit)?;
        match members.keys().find(|name| kind.member(name).is_none()) {
            Some(unknown) => Err(format!("{} has no `{unknown}`", schema.type_name(ty))),
            None => Ok(members),
        }
    };
    if depth > MAX_NESTING {
        return Err(format!("a value nests deeper than the limit of {MAX_NESTING}"));
    }
    if let Some(text) = parse::<String>(json).filter(|text| schema[ty].role.is_some() && text.starts_with('/')) {
        return model.name_as_value(ty, &read_name(model, &text)?).ok_or_else(unfit);
    }
    match kind {
        Kind::Record { .. } => {
            let members = members()?;
            let mut values = vec![];
            for component in kind.members() {
                if let Some(json) = members.get(&*component.name) {
                    let value = inner(component.ty, json, &enclosing.within(kind.members(), &values))?;
                    values.push((component.name.clone(), value));
                }
            }
            Ok(Value::Record(values))
        }
        Kind::Choice(_) => {
            let mut members = members()?;
            let (name, json) = members.pop_first().filter(|_| members.is_empty()).ok_or_else(unfit)?;
            let alternative = kind.member(&name).ok_or_else(unfit)?;
            Ok(Value::choice(alternative.name.clone(), inner(alternative.ty, json, enclosing)?))
        }
        &Kind::List { element, .. } => {
            let elements: Vec<&RawValue> = parse(json).ok_or_else(unfit)?;
            elements.into_iter().map(|json| inner(element, json, enclosing)).collect::<Result<_, _>>().map(Value::List)
        }
        Kind::Open => match schema.settled(ty, enclosing) {
            Some(Cell::Type(syntax)) => Ok(Value::typed(syntax, inner(syntax, json, &Enclosing::default())?)),
            _ => octets(json).map(|octets| Value::Open(Open::Encoded(octets))).ok_or_else(unfit),
        },
        _ if let Some(contained) = schema.contained(ty)
            && let Some(object) = parse::<BTreeMap<String, &RawValue>>(json)
            && let Some(json) = object.get(specline_asn1::json::CONTAINING).filter(|_| object.len() == 1) =>
        {
            Ok(Value::typed(contained.ty, inner(contained.ty, json, enclosing)?))
        }
        _ => leaf(model, ty, json).ok_or_else(unfit),
    }
}

fn octets(json: &RawValue) -> Option<Vec<u8>> {
    hex::decode(parse::<String>(json)?).ok()
}

fn leaf(model: &Model, ty: TypeId, json: &RawValue) -> Option<Value> {
    #[derive(Deserialize)]
    struct SizedBits {
        value: String,
        length: usize,
    }
    let kind = model.schema.kind(ty);
    let text = parse::<String>(json);
    let named = || text.as_deref().and_then(|name| Some((name, kind.number_of(name)?)));
    let number = || Some(json.get()).filter(|digits| digits.len() <= MAX_DIGITS)?.parse().ok().map(Value::Integer);
    match kind {
        Kind::Null => parse::<()>(json).map(|()| Value::Null),
        Kind::Boolean => parse(json).map(Value::Boolean),
        Kind::Integer(_) => named().map(|(_, number)| Value::Integer(number.clone())).or_else(number),
        Kind::Enumerated(_) => named().map(|(name, _)| Value::Enumerated(name.into())).or_else(number),
        Kind::Real => match text.as_deref() {
            Some("-0") => Some(Real::MinusZero),
            Some("INF") => Some(Real::PlusInfinity),
            Some("-INF") => Some(Real::MinusInfinity),
            Some("NaN") => Some(Real::NotANumber),
            _ => Real::from_decimal(json.get()),
        }
        .map(Value::Real),
        Kind::Bits(_) => {
            let fixed = || usize::try_from(model.schema.sizes(ty, Extent::Known).least()?).ok();
            // The JSON of a BIT STRING may leave out the length if its type has a fixed size.
            let SizedBits { value, length } =
                parse(json).or_else(|| Some(SizedBits { value: text?, length: fixed()? }))?;
            hex::decode(value)
                .ok()
                .filter(|octets| octets.len() == length.div_ceil(8))
                .map(|octets| Value::Bits(Bits::new(octets, length)))
        }
        Kind::Octets => octets(json).map(Value::Octets),
        Kind::Oid | Kind::RelativeOid => {
            let arcs: Option<Vec<u128>> = text?.split('.').map(|arc| arc.parse().ok()).collect();
            arcs.map(|arcs| Value::Oid(specline_asn1::Oid::new(arcs)))
        }
        Kind::Text(_) => text.map(Value::Text),
        _ => None,
    }
}

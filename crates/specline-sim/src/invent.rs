//! Makes up the values that rules and faults leave open.

use specline_asn1::{Component, Schema, TypeId, Value, ber};
pub(crate) use specline_element::invent::{Guide, Inventor, first_conforming, numbered, others, value};
use specline_element::{CmipError, Refusal};
use specline_gdmo::{Id, Model, Parameter};
use specline_rules::{GivenPart, assemble};

/// A value that has the parts which the rules give, and simple values for its other mandatory components.
pub(crate) fn with_parts(schema: &Schema, ty: TypeId, parts: &[GivenPart]) -> Option<Value> {
    let other = |component: &Component| if component.may_be_missing() { None } else { value(schema, component.ty) };
    assemble(schema, ty, parts, &other).map(|whole| schema.canonical(ty, whole)).or_else(|| value(schema, ty))
}

/// A `processingFailure` with this specific error. Its value has these parts, and is otherwise simple.
pub(crate) fn specific_error(model: &Model, parameter: Id<Parameter>, parts: &[GivenPart]) -> Refusal {
    let schema = &model.schema;
    let Parameter { head, syntax, .. } = &model[parameter];
    let invented = |ty| if parts.is_empty() { value(schema, ty) } else { with_parts(schema, ty, parts) };
    let information = syntax.as_ref().ok().and_then(|&ty| Some(ber::encode(schema, ty, &invented(ty)?)));
    Refusal { specific: head.known_oid().cloned().zip(information), ..CmipError::ProcessingFailure.into() }
}

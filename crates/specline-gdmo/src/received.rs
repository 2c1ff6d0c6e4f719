//! Judges an encoded value that was received, by the type that the definitions give it.

use specline_asn1::{Strictness, TypeId, Value, ber};

use crate::{DefinitionLookup, ParameterContext};

/// Whether a value conforms to its type. The best outcome comes first, so `min` picks the most lenient edition.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conformance {
    /// It is a value of the type.
    Conforms,
    /// The type's definition is missing or broken.
    Unknown,
    /// It is not a value of the type, for this reason.
    Outside(String),
}

/// The role of a value, which decides how it is checked.
#[derive(Clone, Copy, PartialEq)]
pub enum ValueRole {
    /// The whole value of an attribute or a parameter.
    Whole,
    /// Members to add to a set or to remove from it. The set's own size constraint does not apply to them.
    Members,
    /// The information or the reply of an action or an event. Any parameter in it must have this `CONTEXT`.
    Message(ParameterContext),
}

impl DefinitionLookup<'_> {
    /// Judges the encoding of a value of `ty`. Whatever a later version of an extensible type might add is accepted.
    pub fn judge_value(&self, ty: TypeId, octets: &[u8], role: ValueRole) -> Conformance {
        let schema = &self.model.schema;
        let verdict = match ber::decode(schema, ty, octets) {
            Ok(Value::List(members)) if role == ValueRole::Members => {
                schema.conform_elements(ty, &members, Strictness::Received)
            }
            Ok(value)
                if let ValueRole::Message(place) = role
                    && let Some(misplaced) = self.model.misplaced_parameter_in(ty, &value, place) =>
            {
                return Conformance::Outside(misplaced.to_string());
            }
            Ok(value) => schema.conform(ty, &value, Strictness::Received),
            Err(_) if self.has_broken_part(ty) => return Conformance::Unknown,
            Err(error) => return Conformance::Outside(error.to_string()),
        };
        match verdict {
            Ok(()) => Conformance::Conforms,
            Err(violation) if violation.is_inherited => Conformance::Unknown,
            Err(violation) => Conformance::Outside(violation.to_string()),
        }
    }
}

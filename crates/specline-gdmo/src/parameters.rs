//! Holds the parameters in a message against their `CONTEXT`.

use std::fmt;

use specline_asn1::{Oid, TypeId, Value, typed_parts};

use crate::{Attribute, Model, Parameter, ParameterContext};

/// A parameter that is sent where its `CONTEXT` does not put it.
#[derive(Clone, Copy, Debug)]
pub struct MisplacedParameter<'m> {
    /// The parameter.
    pub parameter: &'m Parameter,
    /// Where it is sent.
    pub place: ParameterContext,
}

impl fmt::Display for MisplacedParameter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.parameter.head.name();
        let context = self.parameter.context.keyword();
        write!(f, "the parameter `{name}` has CONTEXT {context}, not {}", self.place.keyword())
    }
}

impl Model {
    /// How far below the root of a message its own parameters lie: in a list, in a component, in an alternative. One
    /// that lies deeper may belong to another message that this one quotes, as a list of current alarms does.
    pub const PARAMETER_DEPTH: usize = 3;

    /// The parameter of this identifier, if it may not be sent in `place`. Any edition of it may allow that.
    pub fn misplaced_parameter(&self, identifier: &Oid, place: ParameterContext) -> Option<MisplacedParameter<'_>> {
        let editions = self.registered_as::<Parameter>(identifier);
        let parameter = &self[*editions.first()?];
        let is_allowed = editions.iter().any(|&id| [place, ParameterContext::Field].contains(&self[id].context));
        // In information and replies, an identifier that an attribute shares may well stand for the attribute.
        let may_be_attribute =
            place != ParameterContext::SpecificError && self.registered::<Attribute>(identifier).is_some();
        (!is_allowed && !may_be_attribute).then_some(MisplacedParameter { parameter, place })
    }

    /// The first such parameter in the information or the reply of an action or a notification.
    pub fn misplaced_parameter_in(
        &self,
        ty: TypeId,
        value: &Value,
        place: ParameterContext,
    ) -> Option<MisplacedParameter<'_>> {
        self.misplaced_below(ty, value, place, Self::PARAMETER_DEPTH)
    }

    fn misplaced_below(
        &self,
        ty: TypeId,
        value: &Value,
        place: ParameterContext,
        levels: usize,
    ) -> Option<MisplacedParameter<'_>> {
        let schema = &self.schema;
        let governors = schema.kind(ty).members().iter().filter_map(|member| schema.governor_path(member.ty).first());
        for identifier in governors.filter_map(|name| value.member(name)) {
            if let Value::Oid(identifier) = identifier.innermost()
                && let Some(misplaced) = self.misplaced_parameter(identifier, place)
            {
                return Some(misplaced);
            }
        }
        let below = levels.checked_sub(1)?;
        typed_parts(schema, ty, value).find_map(|(_, ty, part)| self.misplaced_below(ty, part, place, below))
    }
}

//! Checks that each parameter in a message is sent where its `CONTEXT` allows.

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
    /// How many levels deep a message's own parameters can lie: in a list, in a component, in an alternative.
    ///
    /// A deeper parameter may belong to another message that this one quotes, as in a list of current alarms.
    pub const PARAMETER_DEPTH: usize = 3;

    /// The parameter that is registered as `identifier`, if none of its editions may be sent in `place`.
    pub fn misplaced_parameter(&self, identifier: &Oid, place: ParameterContext) -> Option<MisplacedParameter<'_>> {
        let editions = self.registered_as::<Parameter>(identifier);
        let parameter = &self[*editions.first()?];
        let is_allowed = editions.iter().any(|&id| [place, ParameterContext::Field].contains(&self[id].context));
        // If an attribute has the same identifier, then in information and replies the identifier may mean the
        // attribute.
        let may_be_attribute =
            place != ParameterContext::SpecificError && self.registered::<Attribute>(identifier).is_some();
        (!is_allowed && !may_be_attribute).then_some(MisplacedParameter { parameter, place })
    }

    /// The first misplaced parameter in the information or reply of an action or a notification.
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
        let governors = schema.kind(ty).members().iter().filter_map(|member| schema.governors(member.ty).first());
        for identifier in governors.filter_map(|path| value.member(&path.names[0])) {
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

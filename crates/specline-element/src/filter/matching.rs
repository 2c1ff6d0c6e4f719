//! Checks the tests in a filter against the `MATCHES FOR` of their attributes.

use std::fmt;

use itertools::Itertools;
use specline_asn1::{Oid, Role, TypeId, Value, typed_parts};
use specline_gdmo::{Attribute, MatchingRule, Model, Notification, x721};

use super::{Filter, FilterRelation};

/// What a filter is applied to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filtered {
    /// Managed objects, by the filter of a request.
    Objects,
    /// Events, by a discriminator. The parts of an event can always be tested for equality, since that is the only
    /// reason why they have attribute identifiers.
    Events,
}

/// A test in a filter that its attribute's `MATCHES FOR` does not allow.
#[derive(Clone, Debug)]
pub struct UnsupportedTest<'m> {
    /// The attribute.
    pub attribute: &'m Attribute,
    /// The rule that the test needs.
    pub rule: MatchingRule,
    /// The test, as a plan writes it.
    pub text: String,
}

impl fmt::Display for UnsupportedTest<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.attribute.head.name();
        write!(f, "`{}` needs MATCHES FOR {}, and `{name}` has ", self.text, self.rule.keyword())?;
        match &self.attribute.matches_for[..] {
            [] => f.write_str("no MATCHES FOR"),
            rules => write!(f, "only {}", rules.iter().map(|rule| rule.keyword()).format(", ")),
        }
    }
}

impl Filter {
    /// The filter's first test that the model does not allow. An attribute that is missing from the model, or whose
    /// definition is broken, allows every test.
    pub fn unsupported_test<'m>(&self, model: &'m Model, filtered: Filtered) -> Option<UnsupportedTest<'m>> {
        let check = |attribute: &Oid, rule: MatchingRule| {
            let editions = model.registered_as::<Attribute>(attribute);
            let first = &model[*editions.first()?];
            // The user's own editions hide the built-in one.
            let mut editions = editions.iter().map(|&id| &model[id]);
            let is_allowed = editions.any(|edition| {
                model.is_users(&edition.head) == model.is_users(&first.head)
                    && (edition.matches_for.contains(&rule) || edition.syntax.is_err())
            });
            let is_implied =
                filtered == Filtered::Events && rule == MatchingRule::Equality && is_part_of_events(model, attribute);
            (!is_allowed && !is_implied).then(|| UnsupportedTest {
                attribute: first,
                rule,
                text: self.to_string(model),
            })
        };
        match self {
            Self::And(operands) | Self::Or(operands) => {
                operands.iter().find_map(|operand| operand.unsupported_test(model, filtered))
            }
            Self::Not(operand) => operand.unsupported_test(model, filtered),
            Self::Present(_) => None,
            Self::Compare(relation, assertion) => check(&assertion.attribute, relation.rule()),
            Self::Substrings(pieces) => {
                pieces.iter().find_map(|(_, piece)| check(&piece.attribute, MatchingRule::Substrings))
            }
        }
    }

    /// Like [`Filter::unsupported_test`], for all the filters inside a value, such as a discriminator's construct.
    pub fn unsupported_test_in<'m>(model: &'m Model, ty: TypeId, value: &Value) -> Option<UnsupportedTest<'m>> {
        let schema = &model.schema;
        if schema[ty].role == Some(Role::Filter) {
            let known = Some(value).filter(|value| !value.is_deferred())?;
            return Self::from_value(schema, ty, known).ok()?.unsupported_test(model, Filtered::Events);
        }
        typed_parts(schema, ty, value).find_map(|(_, ty, part)| Self::unsupported_test_in(model, ty, part))
    }
}

impl FilterRelation {
    /// The rule that `MATCHES FOR` must list to allow this relation.
    pub fn rule(self) -> MatchingRule {
        match self {
            Self::Equality => MatchingRule::Equality,
            Self::GreaterOrEqual | Self::LessOrEqual => MatchingRule::Ordering,
            Self::SubsetOf | Self::SupersetOf => MatchingRule::SetComparison,
            Self::NonNullSetIntersection => MatchingRule::SetIntersection,
        }
    }
}

fn is_part_of_events(model: &Model, attribute: &Oid) -> bool {
    let heading = [x721::EVENT_TYPE, x721::MANAGED_OBJECT_CLASS, x721::MANAGED_OBJECT_INSTANCE];
    let mut parts = model.all::<Notification>().flat_map(|(_, notification)| &notification.attribute_ids);
    heading.iter().any(|own| own.is(attribute)) || parts.any(|&(_, id)| model[id].head.known_oid() == Some(attribute))
}

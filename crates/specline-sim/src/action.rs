//! M-ACTION.
//!
//! GDMO gives an action's effect only as prose, so the simulator makes up the reply from the request. The reply
//! conforms to its syntax, reports success, and repeats the parts of the request. The profile carries out the standard
//! actions that it knows.

use itertools::Itertools;
use specline_asn1::{Component, Kind, Name, Oid, Role, Strictness, TypeId, Value, ber, part_type};
use specline_case::{Operation, is_failure_at};
use specline_element::filter::Filter;
use specline_element::{CmipError, Reply};
use specline_gdmo::{Model, ObjectName, ParameterContext};
use specline_rules::{GivenPart, TriggerOutcome};

use crate::fault::FaultEffect;
use crate::invent::{self, Guide, Inventor};
use crate::profile::StandardReply;
use crate::serve::{ServiceResult, SimulatedElement};

impl SimulatedElement<'_> {
    /// Carries out the action registered as `oid` on an object.
    pub(crate) fn act(
        &mut self,
        name: &ObjectName,
        oid: &Oid,
        information: Option<&[u8]>,
        effect: Option<FaultEffect>,
    ) -> ServiceResult {
        let model = self.model;
        let schema = &model.schema;
        let object = self.tree.get(name).ok_or(CmipError::NoSuchAction)?;
        let class = object.class.ok_or(CmipError::NoSuchAction)?;
        let offers = model[class].actions.iter().filter(|offer| object.has_offer(model, offer, |own| &own.actions));
        let mut offered = offers.map(|offer| (offer.id, &model[offer.id]));
        let (id, action) =
            offered.find(|(_, action)| action.head.known_oid() == Some(oid)).ok_or(CmipError::NoSuchAction)?;
        let (Ok(syntax), Ok(reply)) = (&action.information, &action.reply) else {
            return Err(CmipError::ProcessingFailure.into());
        };
        let request = match (*syntax, information) {
            (None, None) => None,
            (None, Some(_)) => return Err(CmipError::NoSuchArgument.into()),
            (Some(syntax), octets) => {
                let is_valid = |value: &Value| effect == Some(FaultEffect::Accept) || is_valid(model, syntax, value);
                let value = octets.and_then(|octets| ber::decode(schema, syntax, octets).ok()).filter(is_valid);
                Some((syntax, value.ok_or(CmipError::InvalidArgumentValue)?))
            }
        };
        let is_followed = !matches!(effect, Some(FaultEffect::Fail | FaultEffect::Ignore));
        let sent = request.as_ref().map(|(_, value)| value);
        let acted = if is_followed {
            self.ask_rules(name, Operation::Action(class, id), sent)
        } else {
            TriggerOutcome::default()
        };
        self.apply_rule_effects(&acted.effects, vec![]);
        if let Some(refusal) = self.refusal_by_rules(&acted) {
            return Err(refusal);
        }
        let request = request.as_ref().map(|(ty, value)| (*ty, value));
        let is_failure = |(path, value): &GivenPart| reply.is_some_and(|ty| is_failure_at(model, ty, path, value));
        let is_carried_out = is_followed && !acted.reply.iter().any(is_failure);
        let standard = if is_carried_out { self.act_by_profile(name, oid, request, *reply) } else { None };
        let Some(reply) = *reply else { return Ok(Reply::default()) };
        let from_rules = if acted.reply.is_empty() { None } else { invent::with_parts(schema, reply, &acted.reply) };
        let made_up = || made_up_reply(model, name, request, reply, effect == Some(FaultEffect::Fail));
        let whole = match (from_rules, standard) {
            (Some(whole), _) => Some(whole),
            (None, Some(StandardReply { value: Some(whole) })) => Some(schema.canonical(reply, whole)),
            (None, _) => invent::first_conforming(schema, reply, made_up()).or_else(|| invent::value(schema, reply)),
        };
        let mut octets = ber::encode(schema, reply, &whole.ok_or(CmipError::ProcessingFailure)?);
        if effect == Some(FaultEffect::Corrupt) {
            // An empty value with the tag [PRIVATE 30], with which hardly any syntax begins.
            octets = vec![0xDE, 0];
        }
        Ok(Reply { action_reply: Some(octets), ..Reply::default() })
    }
}

/// A reply that repeats the request to `target`. If both are lists, it has one result for each element of the request.
fn made_up_reply(
    model: &Model,
    target: &ObjectName,
    request: Option<(TypeId, &Value)>,
    reply: TypeId,
    fails: bool,
) -> Option<Value> {
    let schema = &model.schema;
    let result = |result: TypeId, item: Option<(TypeId, &Value)>| {
        let mut guide = ReplyGuide { model, target, parts: vec![], fails };
        if let Some((ty, value)) = item {
            guide.add_node(None, ty, value);
        }
        Inventor::new(schema, &guide).value(result, None)
    };
    match (schema.kind(reply), request) {
        (&Kind::List { element, .. }, Some((ty, whole @ Value::List(items)))) => {
            let item_type = part_type(schema, ty, whole, None);
            Some(Value::List(items.iter().filter_map(|item| result(element, item_type.zip(Some(item)))).collect()))
        }
        _ => result(reply, request),
    }
}

/// Whether a value may be an action's information.
fn is_valid(model: &Model, syntax: TypeId, value: &Value) -> bool {
    model.schema.conform(syntax, value, Strictness::Known).is_ok()
        && model.misplaced_parameter_in(syntax, value, ParameterContext::ActionInfo).is_none()
        && Filter::unsupported_test_in(model, syntax, value).is_none()
}

/// Makes a made-up reply repeat the values of the request.
struct ReplyGuide<'e> {
    model: &'e Model,
    /// The object that the action was sent to.
    target: &'e ObjectName,
    /// Every node of the request, outermost first.
    parts: Vec<Part<'e>>,
    /// Whether a fault says that the reply must report a failure.
    fails: bool,
}

/// A node of the request.
struct Part<'e> {
    name: Option<&'e Name>,
    ty: TypeId,
    value: &'e Value,
    /// The index in `parts` just after the last node inside this one.
    end: usize,
}

impl<'e> ReplyGuide<'e> {
    /// Adds a node of the request and all the nodes inside it. A special type, such as an object's name, stays one
    /// node.
    fn add_node(&mut self, name: Option<&'e Name>, ty: TypeId, value: &'e Value) {
        let schema = &self.model.schema;
        let index = self.parts.len();
        self.parts.push(Part { name, ty, value, end: 0 });
        for (name, part) in value.parts().filter(|_| schema[ty].role.is_none()) {
            if let Some(ty) = part_type(schema, ty, value, name) {
                self.add_node(name, ty, part);
            }
        }
        self.parts[index].end = self.parts.len();
    }

    /// The object names in the request.
    fn names(&self) -> Vec<ObjectName> {
        self.parts.iter().filter_map(|part| self.model.value_as_name(part.ty, part.value)).collect()
    }

    fn has(&self, name: &Name) -> bool {
        self.parts.iter().any(|part| part.name == Some(name))
    }
}

impl Guide for ReplyGuide<'_> {
    fn suggest(&self, ty: TypeId, name: Option<&Name>) -> Vec<Value> {
        let model = self.model;
        let role = model.schema[ty].role;
        let namesakes = self.parts.iter().enumerate().filter(|(_, part)| name.is_some() && part.name == name);
        let inside = namesakes.flat_map(|(index, part)| &self.parts[index..part.end]);
        let mut values = inside.map(|part| part.value.clone()).collect_vec();
        if matches!(role, Some(Role::ObjectInstance | Role::DistinguishedName | Role::RelativeName)) {
            // Names repeat the request's, the last first.
            let own_step = ObjectName(self.target.0.last().cloned().into_iter().collect());
            let names = self.names().into_iter().rev();
            values.extend(names.chain([self.target.clone(), own_step]).find_map(|name| model.name_as_value(ty, &name)));
        }
        values
    }

    /// Prefers the alternatives that share the most names with the request. Takes a failure only under a fault.
    fn rank(&self, choice: TypeId, alternative: &Component) -> Option<usize> {
        let schema = &self.model.schema;
        if self.model.means_failure(choice, &alternative.name) {
            return self.fails.then_some(usize::MAX);
        }
        let members = schema.kind(alternative.ty).members().iter();
        let shared = members.chain([alternative]).filter(|member| self.has(&member.name)).count();
        Some(2 * shared + usize::from(schema[alternative.ty].role.is_some()))
    }

    fn fills_lists(&self) -> bool {
        true
    }
}

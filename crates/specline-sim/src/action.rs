//! M-ACTION.
//!
//! GDMO gives an action's effect only as prose, so the simulator makes up the reply from the request. The reply
//! conforms to its syntax, reports success, and repeats the parts of the request. M.3100's `connect` and `disconnect`
//! also create and delete connections.

use itertools::Itertools;
use specline_asn1::{Component, Kind, Name, Oid, Role, Strictness, TypeId, Value, ber, part_type};
use specline_case::{FAILED, Operation};
use specline_element::filter::Filter;
use specline_element::{CmipError, Reply};
use specline_gdmo::{Class, Id, Model, ObjectName, ParameterContext};
use specline_rules::{TriggerOutcome, says_failed};

use crate::fault::FaultEffect;
use crate::invent::{self, Guide, Inventor};
use crate::serve::{ServiceResult, SimulatedElement};
use crate::tree::ObjectOrigin;
use crate::{naming, x721};

/// The most connections that an element holds. A further one replaces the oldest, so that memory use stays flat.
const MOST_CONNECTIONS: u32 = 256;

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
        // If the request and the reply are both lists, the reply has one result for each element of the request.
        let (result, items) = match (reply.map(|reply| schema.kind(reply)), &request) {
            (Some(&Kind::List { element, .. }), Some((ty, whole @ Value::List(items)))) => {
                (Some(element), items.iter().map(|item| part_type(schema, *ty, whole, None).zip(Some(item))).collect())
            }
            _ => (*reply, vec![request.as_ref().map(|(ty, value)| (*ty, value))]),
        };
        let mut results = vec![];
        for item in items {
            let mut guide = ReplyGuide {
                model,
                target: name,
                parts: vec![],
                connection: None,
                fails: effect == Some(FaultEffect::Fail),
            };
            if let Some((ty, value)) = item {
                guide.add_node(None, ty, value);
            }
            if is_followed && !acted.reply.iter().any(says_failed) {
                match action.head.name() {
                    "connect" => guide.connection = self.connect(class, name, &guide),
                    "disconnect" => self.disconnect(name, &guide.names()),
                    _ => {}
                }
            }
            results.extend(result.and_then(|ty| Inventor::new(schema, &guide).value(ty, None)));
        }
        let Some(reply) = *reply else { return Ok(Reply::default()) };
        let whole = if result == Some(reply) { results.pop() } else { Some(Value::List(results)) };
        let from_rules = if acted.reply.is_empty() { None } else { invent::with_parts(schema, reply, &acted.reply) };
        let whole = from_rules
            .or_else(|| invent::first_conforming(schema, reply, whole))
            .or_else(|| invent::value(schema, reply));
        let mut octets = ber::encode(schema, reply, &whole.ok_or(CmipError::ProcessingFailure)?);
        if effect == Some(FaultEffect::Corrupt) {
            // An empty value with the tag [PRIVATE 30], with which hardly any syntax begins.
            octets = vec![0xDE, 0];
        }
        Ok(Reply { action_reply: Some(octets), ..Reply::default() })
    }

    /// Creates a `crossConnection` inside the fabric, if a name binding allows one there. Returns its name.
    fn connect(
        &mut self,
        fabric_class: Id<Class>,
        fabric: &ObjectName,
        request: &ReplyGuide<'_>,
    ) -> Option<ObjectName> {
        let model = self.model;
        let (class, binding) = model
            .all::<Class>()
            .filter(|(_, class)| class.head.name() == "crossConnection")
            .flat_map(|(class, _)| model.bindings_of(class).map(move |binding| (class, binding)))
            .find(|(_, binding)| binding.superior.as_ref().is_ok_and(|&superior| model.is_a(fabric_class, superior)))?;
        let attribute = naming::attribute_of(model, binding)?;
        let numbers =
            (0..MOST_CONNECTIONS).map(|offset| self.tree.connections_made.wrapping_add(offset) % MOST_CONNECTIONS + 1);
        let mut names = numbers.filter_map(|number| naming::numbered(model, fabric, &attribute, number));
        let name = names
            .find(|name| self.tree.get(name).is_none_or(|old| matches!(old.origin, ObjectOrigin::Connection(_))))?;
        self.tree.connections_made = self.tree.connections_made.wrapping_add(1);
        let ends = request.names();
        let mut object = self.tree.new_object(model, class, &name, ObjectOrigin::Connection(ends.clone()))?;
        for (label, end) in [("fromTermination", ends.first()), ("toTermination", ends.last())] {
            let field = model[class].fields.iter().find(|field| model[field.attribute].head.name() == label);
            if let (Some(field), Some(end)) = (field, end)
                && let Some(oid) = model[field.attribute].head.known_oid()
                && let Ok(syntax) = field.syntax
            {
                let guide = ReplyGuide { model, target: end, parts: vec![], connection: None, fails: false };
                if let Some(pointer) = Inventor::new(&model.schema, &guide).value(syntax, None) {
                    object.store(oid, ber::encode(&model.schema, syntax, &pointer));
                }
            }
        }
        self.report_creation_or_deletion(&name, &object, x721::OBJECT_CREATION);
        self.tree.insert(model, name.clone(), object);
        Some(name)
    }

    /// Deletes each connection whose own name, or the name of one of its ends, is in `named`.
    fn disconnect(&mut self, fabric: &ObjectName, named: &[ObjectName]) {
        let connections = self.tree.subtree(fabric).filter(|(name, object)| match &object.origin {
            ObjectOrigin::Connection(ends) => ends.iter().chain([*name]).any(|name| named.contains(name)),
            _ => false,
        });
        for name in connections.map(|(name, _)| name.clone()).collect_vec() {
            self.remove(&name);
        }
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
    /// The connection that the action created, if any.
    connection: Option<ObjectName>,
    /// Whether a fault says that the reply must hold the alternative `failed`.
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
            // A component such as `xCon` names the new connection. Other names repeat the request's, the last first.
            let is_connection = name.is_some_and(|name| name.to_ascii_lowercase().contains("con"));
            let own_step = ObjectName(self.target.0.last().cloned().into_iter().collect());
            let connection = self.connection.clone().filter(|_| is_connection);
            let names = connection.into_iter().chain(self.names().into_iter().rev());
            values.extend(names.chain([self.target.clone(), own_step]).find_map(|name| model.name_as_value(ty, &name)));
        }
        values
    }

    /// Prefers the alternatives that share the most names with the request. Takes `failed` only under a fault.
    fn rank(&self, alternative: &Component) -> Option<usize> {
        let schema = &self.model.schema;
        if &*alternative.name == FAILED {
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

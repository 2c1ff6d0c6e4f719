//! M-ACTION. GDMO gives an action's effect only as prose, so the reply is made up from the request: it conforms, says
//! that all went well, and repeats the request's parts. M.3100's `connect` and `disconnect` also keep connections.

use itertools::Itertools;
use specline_asn1::{Component, Kind, Name, Oid, Role, Strictness, TypeId, Value, ber, part_type};
use specline_case::{FAILED, Operation};
use specline_element::filter::Filter;
use specline_element::{CmipError, Reply};
use specline_gdmo::{Class, Id, Model, ObjectName, ParameterContext};
use specline_rules::{TriggerOutcome, says_failed};

use crate::fault::Effect;
use crate::invent::{self, Guide, Inventor};
use crate::serve::{Rack, Served};
use crate::tree::Source;
use crate::{naming, x721};

/// How many connections an element holds. Beyond, the oldest makes way, so that memory stays flat.
const MOST_CONNECTIONS: u32 = 256;

impl Rack<'_> {
    pub(crate) fn act(
        &mut self,
        name: &ObjectName,
        oid: &Oid,
        information: Option<&[u8]>,
        effect: Option<Effect>,
    ) -> Served {
        let (model, schema) = (self.model, &self.model.schema);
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
                let is_valid = |value: &Value| effect == Some(Effect::Accept) || is_valid(model, syntax, value);
                let value = octets.and_then(|octets| ber::decode(schema, syntax, octets).ok()).filter(is_valid);
                Some((syntax, value.ok_or(CmipError::InvalidArgumentValue)?))
            }
        };
        let is_followed = !matches!(effect, Some(Effect::Fail | Effect::Ignore));
        let sent = request.as_ref().map(|(_, value)| value);
        let acted = if is_followed {
            self.consult(name, Operation::Action(class, id), sent)
        } else {
            TriggerOutcome::default()
        };
        self.carry_out(&acted.effects, vec![]);
        self.denial(&acted).map_or(Ok(()), Err)?;
        // Where request and reply are both lists, each element of one answers an element of the other.
        let (result, items) = match (reply.map(|reply| schema.kind(reply)), &request) {
            (Some(&Kind::List { element, .. }), Some((ty, whole @ Value::List(items)))) => {
                (Some(element), items.iter().map(|item| part_type(schema, *ty, whole, None).zip(Some(item))).collect())
            }
            _ => (*reply, vec![request.as_ref().map(|(ty, value)| (*ty, value))]),
        };
        let mut results = vec![];
        for item in items {
            let mut echo =
                Echo { model, target: name, parts: vec![], connection: None, fails: effect == Some(Effect::Fail) };
            item.into_iter().for_each(|(ty, value)| echo.gather(None, ty, value));
            match action.head.name() {
                _ if !is_followed || acted.reply.iter().any(says_failed) => {}
                "connect" => echo.connection = self.connect(class, name, &echo),
                "disconnect" => self.disconnect(name, &echo.names()),
                _ => {}
            }
            results.extend(result.and_then(|ty| Inventor::new(schema, &echo).value(ty, None)));
        }
        let Some(reply) = *reply else { return Ok(Reply::default()) };
        let whole = if result == Some(reply) { results.pop() } else { Some(Value::List(results)) };
        let ruled = (!acted.reply.is_empty()).then(|| invent::with_parts(schema, reply, &acted.reply)).flatten();
        let whole =
            ruled.or_else(|| invent::first_conforming(schema, reply, whole)).or_else(|| invent::value(schema, reply));
        let mut octets = ber::encode(schema, reply, &whole.ok_or(CmipError::ProcessingFailure)?);
        if effect == Some(Effect::Corrupt) {
            // [PRIVATE 30], which hardly any syntax begins with.
            octets = vec![0xDE, 0];
        }
        Ok(Reply { action_reply: Some(octets), ..Reply::default() })
    }

    /// Makes a `crossConnection` in the fabric, if the model has that class there.
    fn connect(&mut self, fabric_class: Id<Class>, fabric: &ObjectName, request: &Echo<'_>) -> Option<ObjectName> {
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
        let name =
            names.find(|name| self.tree.get(name).is_none_or(|old| matches!(old.source, Source::Connection(_))))?;
        self.tree.connections_made = self.tree.connections_made.wrapping_add(1);
        let ends = request.names();
        let mut object = self.tree.fresh(model, class, &name, Source::Connection(ends.clone()))?;
        for (label, end) in [("fromTermination", ends.first()), ("toTermination", ends.last())] {
            let field = model[class].fields.iter().find(|field| model[field.attribute].head.name() == label);
            let pointer = field.zip(end).and_then(|(field, end)| {
                let (oid, &syntax) = (model[field.attribute].head.known_oid()?, field.syntax.as_ref().ok()?);
                let guide = Echo { model, target: end, parts: vec![], connection: None, fails: false };
                Some((
                    oid,
                    ber::encode(&model.schema, syntax, &Inventor::new(&model.schema, &guide).value(syntax, None)?),
                ))
            });
            pointer.into_iter().for_each(|(oid, value)| object.store(oid, value));
        }
        self.report_life(&name, &object, x721::OBJECT_CREATION);
        self.tree.insert(model, name.clone(), object);
        Some(name)
    }

    /// Takes down the connections that are named, or that have an end that is.
    fn disconnect(&mut self, fabric: &ObjectName, named: &[ObjectName]) {
        let connections = self.tree.subtree(fabric).filter(|(name, object)| match &object.source {
            Source::Connection(ends) => ends.iter().chain([*name]).any(|name| named.contains(name)),
            _ => false,
        });
        connections.map(|(name, _)| name.clone()).collect_vec().iter().for_each(|name| self.remove(name));
    }
}

/// Whether a value may be an action's information.
fn is_valid(model: &Model, syntax: TypeId, value: &Value) -> bool {
    model.schema.conform(syntax, value, Strictness::Known).is_ok()
        && model.misplaced_parameter_in(syntax, value, ParameterContext::ActionInfo).is_none()
        && Filter::unsupported_test_in(model, syntax, value).is_none()
}

/// Steers a made-up reply towards the request.
struct Echo<'e> {
    model: &'e Model,
    target: &'e ObjectName,
    /// Every node of the request, outermost first.
    parts: Vec<Part<'e>>,
    connection: Option<ObjectName>,
    fails: bool,
}

struct Part<'e> {
    name: Option<&'e Name>,
    ty: TypeId,
    value: &'e Value,
    /// Where the nodes inside it end.
    end: usize,
}

impl<'e> Echo<'e> {
    fn gather(&mut self, name: Option<&'e Name>, ty: TypeId, value: &'e Value) {
        let (schema, index) = (&self.model.schema, self.parts.len());
        self.parts.push(Part { name, ty, value, end: 0 });
        for (name, part) in value.parts().filter(|_| schema[ty].role.is_none()) {
            part_type(schema, ty, value, name).into_iter().for_each(|ty| self.gather(name, ty, part));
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

impl Guide for Echo<'_> {
    fn suggest(&self, ty: TypeId, name: Option<&Name>) -> Vec<Value> {
        let (model, role) = (self.model, self.model.schema[ty].role);
        let namesakes = self.parts.iter().enumerate().filter(|(_, part)| name.is_some() && part.name == name);
        let inside = namesakes.flat_map(|(index, part)| &self.parts[index..part.end]);
        let mut values = inside.map(|part| part.value.clone()).collect_vec();
        if matches!(role, Some(Role::ObjectInstance | Role::DistinguishedName | Role::RelativeName)) {
            let is_connection = name.is_some_and(|name| name.to_ascii_lowercase().contains("con"));
            let own_step = ObjectName(self.target.0.last().cloned().into_iter().collect());
            let names =
                self.connection.clone().filter(|_| is_connection).into_iter().chain(self.names().into_iter().rev());
            values.extend(names.chain([self.target.clone(), own_step]).find_map(|name| model.name_as_value(ty, &name)));
        }
        values
    }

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

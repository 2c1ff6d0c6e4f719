//! M-GET and M-SET.

use rustc_hash::FxHashSet;
use specline_asn1::{Kind, Oid, Schema, Strictness, TypeId, Value, ber};
use specline_case::Operation;
use specline_element::filter::Filter;
use specline_element::{AttributeValue, CmipError, Modification, Operator, Refusal, Reply};
use specline_gdmo::{AttributeGroup, Capabilities, Model, ObjectName};
use specline_rules::TriggerOutcome;

use crate::events::Change;
use crate::fault::{Effect, Fault};
use crate::filter::is_member;
use crate::serve::{Rack, Served};
use crate::{invent, x721};

impl Rack<'_> {
    pub(crate) fn get(&self, name: &ObjectName, wanted: Option<&[Oid]>) -> Served {
        let (model, object) = (self.model, self.tree.get(name).ok_or(CmipError::NoSuchObjectInstance)?);
        let is_readable = |attribute: &Oid| object.is_readable(model, attribute);
        let readable = || object.attributes.iter().filter(|held| is_readable(&held.attribute));
        let Some(wanted) = wanted else {
            return Ok(listed(readable().cloned().collect(), CmipError::GetListError, vec![]));
        };
        let (mut attributes, mut failed) = (vec![], vec![]);
        for attribute in wanted {
            match object.value(attribute) {
                Some(value) if is_readable(attribute) => {
                    attributes.push(AttributeValue { attribute: attribute.clone(), value: value.to_vec() });
                }
                Some(_) => failed.push((attribute.clone(), CmipError::AccessDenied)),
                None if let Some(group) = model.registered::<AttributeGroup>(attribute) => {
                    let members: Vec<_> = group.elements.iter().filter_map(|&id| model[id].head.known_oid()).collect();
                    attributes.extend(readable().filter(|held| members.contains(&&held.attribute)).cloned());
                }
                None => failed.push((attribute.clone(), CmipError::NoSuchAttribute)),
            }
        }
        Ok(listed(attributes, CmipError::GetListError, failed))
    }

    /// Each modification succeeds or fails on its own, as under best-effort synchronization.
    pub(crate) fn set(&mut self, name: &ObjectName, modifications: &[Modification], fault: Option<&Fault>) -> Served {
        let (mut attributes, mut failed) = (vec![], vec![]);
        for modification in modifications {
            let effect = fault.filter(|fault| fault.is_about(self.model, modification)).map(|fault| fault.effect);
            let attribute = modification.attribute.clone();
            match self.modify(name, modification, effect) {
                Ok(value) => attributes.push(AttributeValue { attribute, value }),
                Err(refusal) if is_status(refusal.error) => failed.push((attribute, refusal.error)),
                Err(refusal) => return Err(refusal),
            }
        }
        Ok(listed(attributes, CmipError::SetListError, failed))
    }

    /// Gives the value that the attribute ought to have now. Under a fault it has another.
    fn modify(&mut self, name: &ObjectName, change: &Modification, effect: Option<Effect>) -> Result<Vec<u8>, Refusal> {
        let (schema, attribute) = (&self.model.schema, &change.attribute);
        let (syntax, capabilities, value) = self.outcome(name, change)?;
        let is_valid = |value: &Value| is_valid(self.model, syntax, &capabilities, value);
        if effect != Some(Effect::Accept) && !is_valid(&value) {
            return Err(CmipError::InvalidAttributeValue.into());
        }
        let wrong = (effect == Some(Effect::Corrupt)).then(|| invent::others(schema, syntax, &value).find(is_valid));
        let acted = if effect == Some(Effect::Ignore) {
            TriggerOutcome::default()
        } else {
            self.consult_on_change(name, change, syntax)
        };
        if let Some(refusal) = self.denial(&acted) {
            self.carry_out(&acted.effects, vec![]);
            return Err(refusal);
        }
        let due = ber::encode(schema, syntax, &value);
        let stored = match effect {
            Some(Effect::Ignore) => None,
            Some(Effect::Corrupt) => wrong.flatten().map(|wrong| ber::encode(schema, syntax, &wrong)),
            _ => Some(due.clone()),
        };
        let changes = Vec::from_iter(stored.and_then(|new| self.store(name, attribute, new)));
        let kind = if x721::is_state(attribute) { x721::STATE_CHANGE } else { x721::ATTRIBUTE_VALUE_CHANGE };
        if !changes.is_empty() && !self.emits(&acted.effects, name, kind) {
            self.report_changes(name, kind, &changes);
        }
        self.carry_out(&acted.effects, changes);
        Ok(due)
    }

    /// Gives an attribute a value, and says what has changed if anything has.
    pub(crate) fn store(&mut self, name: &ObjectName, attribute: &Oid, new: Vec<u8>) -> Option<Change> {
        let object = self.tree.get_mut(name)?;
        let old = object.value(attribute).map(Vec::from);
        object.store(attribute, new.clone());
        (old.as_ref() != Some(&new)).then(|| Change { object: name.clone(), attribute: attribute.clone(), old, new })
    }

    fn consult_on_change(&mut self, name: &ObjectName, change: &Modification, syntax: TypeId) -> TriggerOutcome {
        let object = self.tree.get(name).filter(|_| self.actor.is_some());
        let Some((class, field)) =
            object.and_then(|object| object.class.zip(object.field(self.model, &change.attribute)))
        else {
            return TriggerOutcome::default();
        };
        let operand = decode(&self.model.schema, syntax, change.value.as_deref()).ok();
        self.consult(name, Operation::Modify(class, field.attribute, change.operator), operand.as_ref())
    }

    /// The attribute's syntax, what the object's packages say of it, and its value after a modification that they permit.
    fn outcome(&self, name: &ObjectName, change: &Modification) -> Result<(TypeId, Capabilities, Value), CmipError> {
        let (model, schema, attribute) = (self.model, &self.model.schema, &change.attribute);
        let object = self.tree.get(name).ok_or(CmipError::NoSuchAttribute)?;
        let (held, field) = (object.value(attribute), object.field(model, attribute));
        let field = match (held, field) {
            // An inventory cannot tell whether an attribute that nobody may read is there.
            (_, Some(field)) if held.is_some() || !field.access.get => field,
            (Some(_), None) => return Err(CmipError::InvalidOperation),
            _ => return Err(CmipError::NoSuchAttribute),
        };
        let capabilities = object.capabilities(model, field).ok_or(CmipError::NoSuchAttribute)?;
        let syntax = field.widest_syntax.clone().map_err(|_| CmipError::InvalidOperation)?;
        let operand = || decode(schema, syntax, change.value.as_deref());
        let value = match change.operator {
            operator if !operator.is_permitted(capabilities.access) => return Err(CmipError::InvalidOperation),
            Operator::Replace => operand()?,
            Operator::AddValues => combine(schema, syntax, held, operand()?, true)?,
            Operator::RemoveValues => combine(schema, syntax, held, operand()?, false)?,
            Operator::SetToDefault => {
                let default = invent::first_conforming(schema, syntax, field.default.clone());
                let plain = || invent::value(schema, *field.syntax.as_ref().ok()?);
                default.or_else(plain).ok_or(CmipError::InvalidOperation)?
            }
        };
        Ok((syntax, capabilities, value))
    }
}

/// Whether an object with these capabilities may hold a value.
pub(crate) fn is_valid(model: &Model, syntax: TypeId, capabilities: &Capabilities, value: &Value) -> bool {
    model.schema.conform(syntax, value, Strictness::Known).is_ok()
        && capabilities.permits(&model.schema, syntax, value, Strictness::Known)
        && Filter::unsupported_test_in(model, syntax, value).is_none()
}

/// X.711's `AttributeError`: whether an error can be that of one attribute in a list.
pub(crate) fn is_status(error: CmipError) -> bool {
    use CmipError::*;
    matches!(error, AccessDenied | NoSuchAttribute | InvalidAttributeValue | InvalidOperation | InvalidOperator)
}

fn decode(schema: &Schema, syntax: TypeId, octets: Option<&[u8]>) -> Result<Value, CmipError> {
    octets.and_then(|octets| ber::decode(schema, syntax, octets).ok()).ok_or(CmipError::InvalidAttributeValue)
}

/// The set with the operand's members added or taken out. X.710 8.3.2: one that is there already, or is not there to
/// remove, is no error.
fn combine(
    schema: &Schema,
    syntax: TypeId,
    held: Option<&[u8]>,
    operand: Value,
    adds: bool,
) -> Result<Value, CmipError> {
    let (Kind::List { .. }, Value::List(mut given)) = (schema.kind(syntax), operand) else {
        return Err(CmipError::InvalidOperation);
    };
    schema.conform_elements(syntax, &given, Strictness::Known).map_err(|_| CmipError::InvalidAttributeValue)?;
    let mut members = if let Ok(Value::List(members)) = decode(schema, syntax, held) { members } else { vec![] };
    // Comparing by meaning takes every pair, so huge sets are compared only by their canonical values.
    let is_small = members.len().saturating_mul(given.len()) <= 1_000_000;
    if adds {
        given.retain(|member| !(is_small && is_member(schema, syntax, member, &members)));
        let mut present: FxHashSet<Value> = members.iter().cloned().collect();
        members.extend(given.into_iter().filter(|member| present.insert(member.clone())));
    } else {
        members.retain(|member| !(is_small && is_member(schema, syntax, member, &given)));
        let unwanted: FxHashSet<Value> = given.into_iter().collect();
        members.retain(|member| !unwanted.contains(member));
    }
    Ok(schema.canonical(syntax, Value::List(members)))
}

fn listed(attributes: Vec<AttributeValue>, error: CmipError, failed: Vec<(Oid, CmipError)>) -> Reply {
    let refusal = (!failed.is_empty()).then_some(Refusal { error, attributes: failed, specific: None });
    Reply { attributes, refusal, ..Reply::default() }
}

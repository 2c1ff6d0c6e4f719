//! M-GET and M-SET.

use rustc_hash::FxHashSet;
use specline_asn1::{Kind, Oid, Schema, Strictness, TypeId, Value, ber};
use specline_case::Operation;
use specline_element::filter::{Filter, is_member};
use specline_element::{AttributeValue, CmipError, Modification, ModifyOperator, Refusal, Reply};
use specline_gdmo::{AttributeGroup, Capabilities, Model, ObjectName};
use specline_rules::TriggerOutcome;

use crate::events::AttributeChange;
use crate::fault::{Fault, FaultEffect};
use crate::serve::{ServiceResult, SimulatedElement};
use crate::{invent, x721};

impl SimulatedElement<'_> {
    pub(crate) fn get(&self, name: &ObjectName, wanted: Option<&[Oid]>) -> ServiceResult {
        let model = self.model;
        let object = self.tree.get(name).ok_or(CmipError::NoSuchObjectInstance)?;
        let is_readable = |attribute: &Oid| object.is_readable(model, attribute);
        let readable = || object.attributes.iter().filter(|held| is_readable(&held.attribute));
        let Some(wanted) = wanted else {
            return Ok(list_reply(readable().cloned().collect(), CmipError::GetListError, vec![]));
        };
        let mut attributes = vec![];
        let mut failed = vec![];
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
        Ok(list_reply(attributes, CmipError::GetListError, failed))
    }

    /// Each modification succeeds or fails on its own, as under best-effort synchronization.
    pub(crate) fn set(
        &mut self,
        name: &ObjectName,
        modifications: &[Modification],
        fault: Option<&Fault>,
    ) -> ServiceResult {
        let mut attributes = vec![];
        let mut failed = vec![];
        for modification in modifications {
            let effect =
                fault.filter(|fault| fault.applies_to_modification(self.model, modification)).map(|fault| fault.effect);
            let attribute = modification.attribute.clone();
            match self.modify(name, modification, effect) {
                Ok(value) => attributes.push(AttributeValue { attribute, value }),
                Err(refusal) if is_attribute_error(refusal.error) => failed.push((attribute, refusal.error)),
                Err(refusal) => return Err(refusal),
            }
        }
        Ok(list_reply(attributes, CmipError::SetListError, failed))
    }

    /// Makes one modification, and returns the value that the attribute should now have. A fault may store another.
    fn modify(
        &mut self,
        name: &ObjectName,
        change: &Modification,
        effect: Option<FaultEffect>,
    ) -> Result<Vec<u8>, Refusal> {
        let schema = &self.model.schema;
        let attribute = &change.attribute;
        let (syntax, capabilities, value) = self.plan_modification(name, change)?;
        let is_valid = |value: &Value| is_valid(self.model, syntax, &capabilities, value);
        if effect != Some(FaultEffect::Accept) && !is_valid(&value) {
            return Err(CmipError::InvalidAttributeValue.into());
        }
        let wrong = if effect == Some(FaultEffect::Corrupt) {
            invent::others(schema, syntax, &value).find(is_valid)
        } else {
            None
        };
        let acted = if effect == Some(FaultEffect::Ignore) {
            TriggerOutcome::default()
        } else {
            self.ask_rules_about_change(name, change, syntax)
        };
        if let Some(refusal) = self.refusal_by_rules(&acted) {
            self.apply_rule_effects(&acted.effects, vec![]);
            return Err(refusal);
        }
        let due = ber::encode(schema, syntax, &value);
        let stored = match effect {
            Some(FaultEffect::Ignore) => None,
            Some(FaultEffect::Corrupt) => wrong.map(|wrong| ber::encode(schema, syntax, &wrong)),
            _ => Some(due.clone()),
        };
        let changes = Vec::from_iter(stored.and_then(|new| self.store(name, attribute, new)));
        let kind = if x721::is_state(attribute) { x721::STATE_CHANGE } else { x721::ATTRIBUTE_VALUE_CHANGE };
        if !changes.is_empty() && !self.emits(&acted.effects, name, kind) {
            self.report_changes(name, kind, &changes);
        }
        self.after_change(name, attribute);
        self.apply_rule_effects(&acted.effects, changes);
        Ok(due)
    }

    /// Stores an attribute's value. Returns the change, unless the attribute already had that value.
    pub(crate) fn store(&mut self, name: &ObjectName, attribute: &Oid, new: Vec<u8>) -> Option<AttributeChange> {
        let object = self.tree.get_mut(name)?;
        let old = object.value(attribute).map(Vec::from);
        object.store(attribute, new.clone());
        (old.as_ref() != Some(&new)).then(|| AttributeChange {
            object: name.clone(),
            attribute: attribute.clone(),
            old,
            new,
        })
    }

    fn ask_rules_about_change(&mut self, name: &ObjectName, change: &Modification, syntax: TypeId) -> TriggerOutcome {
        let object = self.tree.get(name).filter(|_| self.actor.is_some());
        let Some((class, field)) =
            object.and_then(|object| object.class.zip(object.field(self.model, &change.attribute)))
        else {
            return TriggerOutcome::default();
        };
        let operand = decode(&self.model.schema, syntax, change.value.as_deref()).ok();
        self.ask_rules(name, Operation::Modify(class, field.attribute, change.operator), operand.as_ref())
    }

    /// Works out a modification without making it, and refuses it if the object's packages do not permit the operator.
    /// Returns the attribute's syntax, its capabilities on this object, and its new value.
    fn plan_modification(
        &self,
        name: &ObjectName,
        change: &Modification,
    ) -> Result<(TypeId, Capabilities, Value), CmipError> {
        let model = self.model;
        let schema = &model.schema;
        let attribute = &change.attribute;
        let object = self.tree.get(name).ok_or(CmipError::NoSuchAttribute)?;
        let held = object.value(attribute);
        let field = match (held, object.field(model, attribute)) {
            // An inventory cannot show whether an unreadable attribute exists, so it is taken to exist.
            (_, Some(field)) if held.is_some() || !field.access.get => field,
            (Some(_), None) => return Err(CmipError::InvalidOperation),
            _ => return Err(CmipError::NoSuchAttribute),
        };
        let capabilities = object.capabilities(model, field).ok_or(CmipError::NoSuchAttribute)?;
        let syntax = field.widest_syntax.clone().map_err(|_| CmipError::InvalidOperation)?;
        let operand = || decode(schema, syntax, change.value.as_deref());
        let value = match change.operator {
            operator if !operator.is_permitted(capabilities.access) => return Err(CmipError::InvalidOperation),
            ModifyOperator::Replace => operand()?,
            ModifyOperator::AddValues => combine(schema, syntax, held, operand()?, true)?,
            ModifyOperator::RemoveValues => combine(schema, syntax, held, operand()?, false)?,
            ModifyOperator::SetToDefault => {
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

/// Whether X.711's `AttributeError` has this error, so that it can be reported for one attribute of a list.
pub(crate) fn is_attribute_error(error: CmipError) -> bool {
    use CmipError::*;
    matches!(error, AccessDenied | NoSuchAttribute | InvalidAttributeValue | InvalidOperation | InvalidOperator)
}

fn decode(schema: &Schema, syntax: TypeId, octets: Option<&[u8]>) -> Result<Value, CmipError> {
    octets.and_then(|octets| ber::decode(schema, syntax, octets).ok()).ok_or(CmipError::InvalidAttributeValue)
}

/// Adds the operand's members to a set, or removes them. By X.710 8.3.2, it is no error to add a member that is
/// present, or to remove one that is absent.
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
    // Comparing members by meaning takes quadratic time, so huge sets are compared only by their canonical values.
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

/// A reply with these attributes. If any attributes `failed`, it also has the list error `error`.
fn list_reply(attributes: Vec<AttributeValue>, error: CmipError, failed: Vec<(Oid, CmipError)>) -> Reply {
    let refusal = (!failed.is_empty()).then_some(Refusal { error, attributes: failed, specific: None });
    Reply { attributes, refusal, ..Reply::default() }
}

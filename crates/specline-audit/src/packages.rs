//! Checks an agent's messages against the conditional packages that the object lists, and against `REQUIRED VALUES`.
//!
//! `conformance` reports what no object of the class may do, so this module does not report that again.

use specline_asn1::{Oid, Strictness, TypeId, Value, ber};
use specline_element::{CmipError, Event, Modification, ModifyOperator, Reply, Request, Service};
use specline_gdmo::{
    Access, Capabilities, Class, ClassMember, DefinitionLookup, Field, Id, Model, Package, PackageList, Template,
};

use crate::AuditFindingKind;
use crate::conformance::{acceptance_text, accepted};

/// Checks the messages about one object, given what the capture has revealed about its packages.
pub(crate) struct PackageCheck<'j> {
    pub catalog: &'j DefinitionLookup<'j>,
    pub class: Id<Class>,
    pub packages: &'j PackageList,
}

impl<'j> PackageCheck<'j> {
    pub(crate) fn reply(&self, request: &Request, reply: &Reply) -> Vec<(AuditFindingKind, String)> {
        let mut faults = vec![];
        match &request.service {
            Service::Get(_) => {
                for held in &reply.attributes {
                    faults.extend(self.access(&held.attribute, "gave a value of", |access| access.get));
                    faults.extend(self.permitted(&held.attribute, &held.value, "gave"));
                }
            }
            Service::Set(changes) => {
                for change in accepted(changes, reply) {
                    let is_permitted = |access| change.operator.is_permitted(access);
                    faults.extend(self.access(&change.attribute, acceptance_text(change.operator), is_permitted));
                    // The value that results from an ADD appears only in the reply.
                    let outcome =
                        || reply.attribute(&change.attribute).filter(|_| change.operator == ModifyOperator::AddValues);
                    if let Some(value) = replacement(change).or_else(outcome) {
                        faults.extend(self.permitted(&change.attribute, value, "accepted"));
                    }
                }
                for change in changes.iter().filter(|change| is_called_invalid(reply, &change.attribute)) {
                    faults.extend(replacement(change).and_then(|value| self.required(&change.attribute, value)));
                }
            }
            Service::Action { action, .. } if reply.refusal.is_none() => {
                faults.extend(self.offer(&self.model()[self.class].actions, |own| &own.actions, action, "accepted"));
            }
            Service::Create { attributes, .. } => {
                for held in attributes {
                    if reply.refusal.is_none() {
                        faults.extend(self.permitted(&held.attribute, &held.value, "accepted"));
                    } else if is_called_invalid(reply, &held.attribute) {
                        faults.extend(self.required(&held.attribute, &held.value));
                    }
                }
            }
            _ => {}
        }
        faults
    }

    pub(crate) fn event(&self, event: &Event) -> Option<(AuditFindingKind, String)> {
        self.offer(&self.model()[self.class].notifications, |own| &own.notifications, &event.event_type, "reports")
    }

    fn model(&self) -> &'j Model {
        self.catalog.model
    }

    fn field(&self, attribute: &Oid) -> Option<&'j Field> {
        self.catalog.fields(&[self.class], attribute).next()
    }

    /// What the attribute allows, counting only the packages that the object is known to have.
    fn certain(&self, field: &Field) -> Option<Capabilities> {
        let model = self.model();
        model.capabilities(self.class, field.attribute, |used| self.packages.has(model, used) == Some(true))
    }

    /// What the attribute allows, counting every package that the object may have.
    fn possible(&self, field: &Field) -> Option<Capabilities> {
        let model = self.model();
        model.capabilities(self.class, field.attribute, |used| self.packages.has(model, used) != Some(false))
    }

    /// Decodes a value. Returns `None` unless some object of the class could hold it.
    fn decode(&self, field: &Field, octets: &[u8]) -> Option<(TypeId, Value)> {
        let schema = &self.model().schema;
        let syntax = field.widest_syntax.clone().ok()?;
        let value = ber::decode(schema, syntax, octets).ok()?;
        schema.conform(syntax, &value, Strictness::Received).ok().map(|()| (syntax, value))
    }

    /// Finds an access that the class allows, but only through a package that the object lacks.
    fn access(
        &self,
        attribute: &Oid,
        verb_phrase: &str,
        is_permitted: impl Fn(Access) -> bool,
    ) -> Option<(AuditFindingKind, String)> {
        let field = self.field(attribute).filter(|field| is_permitted(field.access))?;
        if self.possible(field).is_some_and(|own| is_permitted(own.access)) {
            return None;
        }
        let label = self.model()[field.attribute].head.name();
        Some((
            AuditFindingKind::Model,
            format!("the agent {verb_phrase} {label}, which needs a package that the object does not list"),
        ))
    }

    /// Finds a value outside the `PERMITTED VALUES` of a package that the object has.
    fn permitted(&self, attribute: &Oid, octets: &[u8], verb_phrase: &str) -> Option<(AuditFindingKind, String)> {
        let model = self.model();
        let field = self.field(attribute).filter(|field| !field.permitted.is_empty())?;
        let (syntax, value) = self.decode(field, octets)?;
        if self.certain(field)?.permits(&model.schema, syntax, &value, Strictness::Received) {
            return None;
        }
        let label = model[field.attribute].head.name();
        let value = model.value_to_string(syntax, &value);
        Some((
            AuditFindingKind::Value,
            format!("the agent {verb_phrase} {value} for {label}, which a package of the object does not permit"),
        ))
    }

    /// Given a value that the agent refused as invalid, finds whether it is one of the `REQUIRED VALUES`.
    fn required(&self, attribute: &Oid, octets: &[u8]) -> Option<(AuditFindingKind, String)> {
        let model = self.model();
        let field = self.field(attribute).filter(|field| field.access.at_creation())?;
        let (syntax, value) = self.decode(field, octets)?;
        let is_required = self.certain(field)?.requires(&model.schema, syntax, &value)
            && self.possible(field)?.permits(&model.schema, syntax, &value, Strictness::Known);
        if !is_required {
            return None;
        }
        let label = model[field.attribute].head.name();
        let value = model.value_to_string(syntax, &value);
        let message = format!("the agent calls {value} invalid for {label}, which has it among its REQUIRED VALUES");
        Some((AuditFindingKind::Model, message))
    }

    /// Finds an action or a notification that the class has only through a package that the object lacks.
    fn offer<T: Template>(
        &self,
        offers: &[ClassMember<T>],
        listed: fn(&Package) -> &[Id<T>],
        oid: &Oid,
        verb_phrase: &str,
    ) -> Option<(AuditFindingKind, String)> {
        let model = self.model();
        let offer = offers.iter().find(|offer| model[offer.id].head().known_oid() == Some(oid))?;
        if self.packages.may_have(model, self.class, |package| listed(package).contains(&offer.id)) {
            return None;
        }
        let label = model[offer.id].head().name();
        Some((
            AuditFindingKind::Model,
            format!("the agent {verb_phrase} {label}, which needs a package that the object does not list"),
        ))
    }
}

fn replacement(change: &Modification) -> Option<&[u8]> {
    change.value.as_deref().filter(|_| change.operator == ModifyOperator::Replace)
}

fn is_called_invalid(reply: &Reply, attribute: &Oid) -> bool {
    let mut statuses = reply.refusal.iter().flat_map(|refusal| &refusal.attributes);
    statuses.any(|(own, status)| own == attribute && *status == CmipError::InvalidAttributeValue)
}

//! Checks whether two models agree that a trigger is permitted.

use specline_asn1::{Oid, Strictness, TypeId, ber};
use specline_case::Step;
use specline_element::{ModifyOperator, Service};
use specline_gdmo::{Class, Field, Model};

/// Whether `served` and `own` both permit the step's trigger, or both refuse it. The step is written for `own`.
pub(super) fn agree(own: &Model, served: &Model, step: &Step) -> bool {
    let class = step.form.operation.class().and_then(|class| own[class].head.known_oid());
    let service = step.service(own, step.value.as_ref().filter(|value| !value.is_deferred()));
    class.zip(service).is_none_or(|(class, service)| permits(own, class, &service) == permits(served, class, &service))
}

fn permits(model: &Model, class: &Oid, service: &Service) -> bool {
    let Some(class) = model.registered::<Class>(class) else { return false };
    let field = |oid: &Oid| class.fields.iter().find(|field| model[field.attribute].head.known_oid() == Some(oid));
    let takes = |field: &Field, value: &[u8]| field.syntax.as_ref().is_ok_and(|&syntax| conforms(model, syntax, value));
    match service {
        Service::Get(wanted) => wanted.iter().flatten().all(|oid| field(oid).is_some_and(|field| field.access.get)),
        Service::Set(changes) => changes.iter().all(|change| {
            // The members to add or remove need not be a value of the whole set.
            let value = change.value.as_ref().filter(|_| change.operator == ModifyOperator::Replace);
            field(&change.attribute).is_some_and(|field| {
                change.operator.is_permitted(field.access) && value.is_none_or(|value| takes(field, value))
            })
        }),
        Service::Action { action, information } => {
            let mut actions = class.actions.iter().map(|offer| &model[offer.id]);
            actions.find(|own| own.head.known_oid() == Some(action)).is_some_and(|action| {
                let syntax = action.information.clone().ok().flatten();
                information.as_ref().is_none_or(|value| syntax.is_some_and(|syntax| conforms(model, syntax, value)))
            })
        }
        Service::Create { attributes, .. } => {
            attributes.iter().all(|held| field(&held.attribute).is_some_and(|field| takes(field, &held.value)))
        }
        Service::Delete => true,
    }
}

fn conforms(model: &Model, syntax: TypeId, octets: &[u8]) -> bool {
    let schema = &model.schema;
    ber::decode(schema, syntax, octets).is_ok_and(|value| schema.conform(syntax, &value, Strictness::Known).is_ok())
}

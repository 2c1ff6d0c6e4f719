//! A plan's `LIMITS`: the limits that only a data sheet states.
//!
//! The model lacks them, so the simulator learns them from the cases. It refuses each value that a case marks `INVALID`
//! although its type permits it.

use rustc_hash::FxHashMap;
use specline_asn1::{Oid, Strictness, TypeId, ber};
use specline_case::Step;
use specline_element::{AttributeValue, CmipError, Modification, ModifyOperator, Refusal, Service};
use specline_gdmo::{Class, Id, Model};

use crate::invent;
use crate::tree::Tree;

/// A request, and the class that it goes to.
pub(crate) type Trigger = (Id<Class>, Service);

/// The requests to refuse, each with the classes whose objects refuse it.
#[derive(Default)]
pub(crate) struct Limits(FxHashMap<Service, Vec<Id<Class>>>);

impl Limits {
    /// Learns from a case which requests to refuse and which to accept. A later case overrules an earlier one.
    pub(crate) fn learn(
        &mut self,
        model: &Model,
        refused: impl Iterator<Item = Trigger>,
        accepted: impl Iterator<Item = Trigger>,
    ) {
        for (class, service) in refused {
            let classes = self.0.entry(service).or_default();
            if !classes.contains(&class) {
                classes.push(class);
            }
        }
        if self.0.is_empty() {
            return;
        }
        for (class, service) in accepted {
            if let Some(classes) = self.0.get_mut(&service) {
                classes.retain(|&own| !model.is_a(class, own));
            }
        }
    }

    /// Also refuses everything that `other` refuses.
    pub(crate) fn extend(&mut self, model: &Model, other: &Self) {
        self.learn(model, other.triggers(), std::iter::empty());
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.values().all(Vec::is_empty)
    }

    fn triggers(&self) -> impl Iterator<Item = Trigger> {
        self.0.iter().flat_map(|(service, classes)| classes.iter().map(|&class| (class, service.clone())))
    }

    /// The refusal that an object of this class gives a request, if the request is beyond the limits.
    pub(crate) fn refusal(&self, model: &Model, class: &Oid, service: &Service) -> Option<Refusal> {
        let classes = self.0.get(service)?;
        if !model.registered_as(class).iter().any(|&own| classes.iter().any(|&class| model.is_a(own, class))) {
            return None;
        }
        Some(match service {
            Service::Set(changes) => {
                let attributes =
                    changes.iter().map(|change| (change.attribute.clone(), CmipError::InvalidAttributeValue));
                Refusal { attributes: attributes.collect(), ..CmipError::SetListError.into() }
            }
            Service::Action { .. } => CmipError::InvalidArgumentValue.into(),
            _ => CmipError::InvalidAttributeValue.into(),
        })
    }

    /// Replaces each made-up value that is known to be invalid.
    pub(crate) fn bring_all_within(&self, model: &Model, tree: &mut Tree) {
        self.bring_within(model, tree, self.triggers());
    }

    /// Replaces each made-up value that these triggers mark as invalid, because a runner could never write it back.
    pub(crate) fn bring_within(&self, model: &Model, tree: &mut Tree, refused: impl Iterator<Item = Trigger>) {
        for (class, service) in refused {
            if let Service::Set(changes) = service
                && let [Modification { operator: ModifyOperator::Replace, attribute, value: Some(value) }] =
                    &changes[..]
                && let Some(field) =
                    model[class].fields.iter().find(|field| model[field.attribute].head.known_oid() == Some(attribute))
                && let Ok(syntax) = field.syntax
            {
                let wrong = AttributeValue { attribute: attribute.clone(), value: value.clone() };
                for held in tree.attributes_of_all(model, class).filter(|held| **held == wrong) {
                    held.value = self.other_than(model, syntax, &wrong).unwrap_or_else(|| wrong.value.clone());
                }
            }
        }
    }

    /// The encoding of a value that is close to `wrong`, and is not known to be refused.
    fn other_than(&self, model: &Model, syntax: TypeId, wrong: &AttributeValue) -> Option<Vec<u8>> {
        let is_refused = |octets: &Vec<u8>| {
            let change = Modification {
                operator: ModifyOperator::Replace,
                attribute: wrong.attribute.clone(),
                value: Some(octets.clone()),
            };
            let service = Service::Set(vec![change]);
            self.0.get(&service).is_some_and(|classes| !classes.is_empty())
        };
        let schema = &model.schema;
        let value = ber::decode(schema, syntax, &wrong.value).ok()?;
        invent::others(schema, syntax, &value)
            .map(|other| ber::encode(schema, syntax, &other))
            .find(|other| !is_refused(other))
    }
}

/// The requests of these lines that only a limit forbids.
pub(crate) fn refused(model: &Model, steps: &[Step]) -> impl Iterator<Item = Trigger> {
    steps.iter().filter(|step| is_beyond_limits(model, step)).filter_map(|step| sent(model, step))
}

/// The requests of these lines that may succeed.
pub(crate) fn accepted(model: &Model, steps: &[Step]) -> impl Iterator<Item = Trigger> {
    steps.iter().filter(|step| !step.must_be_refused()).filter_map(|step| sent(model, step))
}

/// Whether a line is marked `INVALID` although the model permits its value. A line that expects a particular error does
/// not count, because only the model or the rules can give that error.
fn is_beyond_limits(model: &Model, step: &Step) -> bool {
    step.invalid.is_some()
        && !step.form.expects_error()
        && step.value.as_ref().is_some_and(|value| step.form.conform(model, value, Strictness::Known).is_ok())
}

/// A line's request and class, if its value is known before the case runs.
fn sent(model: &Model, step: &Step) -> Option<Trigger> {
    let value = step.value.as_ref().filter(|value| !value.is_deferred())?;
    step.form.operation.class().zip(step.service(model, Some(value)))
}

//! The instructions of a line with `SCOPE` or `FILTER`.
//!
//! The element's choice of objects is itself under test. So the objects are first listed with no filter, the selection
//! is worked out from that list, and the answer is held against it.

use itertools::Itertools;
use specline_asn1::Oid;
use specline_case::{Expectation, Expected, Operation, Phase, Quantity, Scoping, Step};
use specline_element::{Scope, object_class};
use specline_gdmo::{Attribute, Field, Id, Model};

use crate::{Answer, Effect, RequiredOutcome};

/// One thing to do for a scoped line.
#[derive(Clone, Debug)]
pub enum ScopedInstruction<'c> {
    /// Lists the objects under the base object, works out which the line selects, and saves their attribute.
    Select(Listing<'c>),
    /// Checks that exactly the selected objects have answered, and judges the reply of each.
    Answer(Answer<'c>),
    /// Lists the objects again, and checks what the trigger did to them.
    Compare(ScopedEffect<'c>),
    /// Counts the selected objects that match. If the count is wrong, it reads again until the `WITHIN` time is over.
    Count(&'c Expectation, Quantity),
}

/// The GET that lists the objects which a scoped line might reach.
#[derive(Clone, Debug)]
pub struct Listing<'c> {
    /// The line's scope and filter.
    pub scoping: &'c Scoping,
    /// The scope of the GET. It is wider than the line's, so that it does not share a fault of that scope.
    pub scope: Scope,
    /// The attributes to read: the class, and those that the filter, the change and the expectations are about.
    pub attributes: Vec<Oid>,
    /// The attribute to save in each selected object.
    pub saved: Option<&'c Field>,
    /// Whether the case is blocked if the line selects nothing, because it would then prove nothing.
    pub needs_object: bool,
}

/// What a scoped change must do. It must leave alone every object that it does not select.
#[derive(Clone, Copy, Debug)]
pub enum ScopedEffect<'c> {
    /// It changes an attribute of each selected object. `None` if an `EXPECT VALUE` says how.
    Modified(Option<Effect<'c>>),
    /// It deletes each selected object.
    Deleted,
}

impl<'c> Listing<'c> {
    /// The listing for a line, if the line is scoped.
    pub(crate) fn of(model: &'c Model, step: &'c Step, outcome: RequiredOutcome) -> Option<Self> {
        let form = &step.form;
        let scoping = form.scoping.as_ref()?;
        let is_get = matches!(form.operation, Operation::Get(..));
        let scope = match scoping.scope {
            Scope::BaseObject => Scope::BaseObject,
            Scope::Level(level) | Scope::BaseToLevel(level) if is_get => Scope::BaseToLevel(level.saturating_add(1)),
            // A change that goes too far must be found, however deep it goes.
            _ => Scope::WholeSubtree,
        };
        let saved = form.operation.readable_field(model).filter(|_| !is_get);
        let counted = form.expectations.iter().filter(|own| own.quantity.is_some());
        let own = saved.map(|field| field.attribute).into_iter().chain(counted.clone().flat_map(read_attributes));
        let own = own.filter_map(|id| model[id].head.known_oid().cloned());
        let tested = scoping.filter.iter().flat_map(|filter| filter.attributes()).cloned();
        let attributes = [object_class()].into_iter().chain(tested).chain(own).unique().collect();
        let has_count = form.counts_its_objects();
        let needs_object = match outcome {
            RequiredOutcome::Success => form.phase == Phase::Main && !has_count,
            RequiredOutcome::Refusal(_) => step.invalid.is_some(),
            RequiredOutcome::Either => false,
        };
        Some(Self { scoping, scope, attributes, saved, needs_object })
    }
}

fn read_attributes(expectation: &Expectation) -> Vec<Id<Attribute>> {
    if let Expected::Object(_) = expectation.what { expectation.attributes.clone() } else { vec![] }
}

impl<'c> ScopedEffect<'c> {
    /// The effect of a line that can be read back.
    pub(crate) fn of(model: &'c Model, step: &Step) -> Option<Self> {
        let form = &step.form;
        // A `VALUE` that is about only some of the objects cannot stand in for the read-back of them all.
        let is_about_all =
            |own: &Expectation| matches!(own.what, Expected::Value) && own.quantity == Some(Quantity::All);
        let states_value = form.expectations.iter().any(is_about_all);
        match form.operation {
            Operation::Modify(..) => {
                form.operation.readable_field(model)?;
                Some(Self::Modified(Effect::of(model, form.operation).filter(|_| !states_value)))
            }
            Operation::Delete(_) => Some(Self::Deleted),
            _ => None,
        }
    }
}

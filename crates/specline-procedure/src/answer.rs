//! What the answer to a trigger must be.

use std::time::Duration;

use specline_asn1::Strictness;
use specline_case::{Expectation, Expected, Form, Operation, Step, asks_for_failure};
use specline_element::{CmipError, Refusal};
use specline_gdmo::{Attribute, Id, Model, Parameter, x721};

/// What the answer to a trigger must be. If it comes as linked replies, this applies to each of them.
#[derive(Clone, Debug)]
pub struct Answer<'c> {
    step: &'c Step,
    /// Whether the element must carry the trigger out.
    pub outcome: RequiredOutcome,
    /// The `EXPECT REPLY` parts.
    pub replies: Vec<&'c Expectation>,
    /// The CMIP errors that the refusal must have.
    pub errors: Vec<(CmipError, &'c Expectation)>,
    /// The parameters that the refusal must have as its specific error. The error's value must match the expectation.
    pub specific_errors: Vec<(Id<Parameter>, &'c Expectation)>,
    /// How long the answer may take.
    pub time_limits: Vec<(Duration, &'c Expectation)>,
}

/// Whether the element must carry a trigger out. An action's reply that says `failed` is a refusal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequiredOutcome {
    /// The element must carry it out.
    Success,
    /// The element must refuse it, on these grounds.
    Refusal(RefusalGrounds),
    /// The element may carry it out or refuse it.
    Either,
}

/// Which refusals make a line pass that must be refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusalGrounds {
    /// Only a refusal that is about the value, which is invalid on purpose.
    Value,
    /// Any refusal from an object that exists. The model forbids the operation that the line asks for.
    Operation,
    /// Any refusal, or the error that the line names.
    Any,
}

impl<'c> Answer<'c> {
    /// The errors that say that a value is wrong.
    pub const VALUE_ERRORS: [CmipError; 5] = [
        CmipError::InvalidAttributeValue,
        CmipError::MissingAttributeValue,
        CmipError::InvalidArgumentValue,
        CmipError::NoSuchArgument,
        CmipError::MistypedArgument,
    ];

    pub(crate) fn new(model: &Model, step: &'c Step) -> Self {
        let form = &step.form;
        let names_error = |own: &Expectation| matches!(own.what, Expected::Error(Some(_)) | Expected::SpecificError(_));
        let outcome = if !step.must_be_refused() {
            if form.expects_any() { RequiredOutcome::Either } else { RequiredOutcome::Success }
        } else if form.expectations.iter().any(names_error) {
            RequiredOutcome::Refusal(RefusalGrounds::Any)
        } else if step.invalid.is_some() && step.value.is_some() && form.operation.is_permitted(model) {
            RequiredOutcome::Refusal(RefusalGrounds::Value)
        } else if step.is_forbidden(model) {
            RequiredOutcome::Refusal(RefusalGrounds::Operation)
        } else {
            RequiredOutcome::Refusal(RefusalGrounds::Any)
        };
        Self { step, outcome, replies: vec![], errors: vec![], specific_errors: vec![], time_limits: vec![] }
    }

    /// Whether the value in a reply is checked against its syntax.
    ///
    /// It is not checked for a line that must be refused. An element that accepts an invalid value may repeat it in the
    /// reply, and the finding is then that it accepted it. An action's reply is always checked, because it may itself
    /// say `failed`.
    pub fn judges_form(&self) -> bool {
        matches!(self.step.form.operation, Operation::Action(..)) || !self.step.must_be_refused()
    }

    /// Whether a result must hold a value. X.710 8.3.2 leaves it to the element whether to repeat what it has set.
    pub fn needs_value(&self) -> bool {
        matches!(self.step.form.operation, Operation::Action(..) | Operation::Get(..))
    }

    /// Whether a reply that says `failed` counts as a success, because an `EXPECT REPLY` asks for exactly that.
    pub fn permits_failed(&self, model: &Model) -> bool {
        self.replies.iter().any(|expectation| Self::asks_for_failed(model, &self.step.form, expectation))
    }

    /// Whether an `EXPECT REPLY` can be met only by a reply that says `failed`.
    pub fn asks_for_failed(model: &Model, form: &Form, expectation: &Expectation) -> bool {
        form.reply.is_some_and(|ty| asks_for_failure(model, ty, &expectation.pattern))
    }

    /// Whether a refusal is about the trigger's value, as [`RefusalGrounds::Value`] demands.
    pub fn is_about_value(&self, model: &Model, refusal: &Refusal) -> bool {
        if let Some((parameter, _)) = &refusal.specific {
            // An error that the model defines may mean anything, so it is accepted. X.721's `miscellaneousError` gives
            // no reason at all, so it is not.
            return !x721::MISCELLANEOUS_ERROR.is(parameter);
        }
        let culprits = self.culprits(model);
        let is_culprit = |attribute| culprits.iter().any(|&id| model[id].head.known_oid() == Some(attribute));
        let names_another = !culprits.is_empty()
            && !refusal.attributes.is_empty()
            && !refusal.attributes.iter().any(|(attribute, _)| is_culprit(attribute));
        Self::VALUE_ERRORS.iter().any(|&error| refusal.is(error)) && !names_another
    }

    /// The attributes whose values are invalid, as far as the model shows. If a refusal names attributes, it must name
    /// one of these.
    pub fn culprits(&self, model: &Model) -> Vec<Id<Attribute>> {
        match (self.step.form.operation, &self.step.value) {
            (Operation::Modify(_, attribute, _), _) => vec![attribute],
            (Operation::Create(class), Some(value)) => {
                let wrong = model.record_fields(class).filter(|(member, _)| {
                    let given = value.member(&member.name);
                    given.is_some_and(|given| model.schema.conform(member.ty, given, Strictness::Known).is_err())
                });
                wrong.map(|(_, field)| field.attribute).collect()
            }
            _ => vec![],
        }
    }
}

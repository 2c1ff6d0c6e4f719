//! The fields of a step that a template can use.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use minijinja::{Value, context};
use specline_asn1::{Encoding, Oid};
use specline_case::{CaseId, Enclosure, Form, Operation, Step};
use specline_gdmo::{Head, Model};
use specline_procedure::{Instruction, ScopedInstruction, instructions};

use super::instruction;
use super::suite::fields;
use super::value::TypedValue;

pub(super) const FIELDS: [&str; 23] = [
    "number",
    "phase",
    "label",
    "op",
    "class",
    "class_oid",
    "name",
    "oid",
    "at",
    "like",
    "scope",
    "type",
    "value",
    "encoding",
    "seconds",
    "invalid",
    "outcome",
    "reads_back",
    "expect",
    "expectations",
    "instructions",
    "nest",
    "text",
];

/// Everything about a step except its value. Consecutive cases often differ only in their values, so they share one of
/// these, and each field is computed only once.
pub(super) struct SharedStep {
    pub model: Arc<Model>,
    /// The step, with a placeholder for its value.
    pub step: Step,
    /// The encoding of the step's test.
    pub encoding: Encoding,
    /// The position of the step in its case, from 0.
    index: usize,
    /// The part of the case's id that does not depend on the value.
    heading: OnceLock<u64>,
    /// The text of the step before its value, and after it.
    around_value: OnceLock<(String, String)>,
    /// The value of each of [`FIELDS`], once a template has used it.
    fields: [OnceLock<Option<Value>>; FIELDS.len()],
}

pub(super) struct StepView {
    shared: Arc<SharedStep>,
    value: Option<Arc<TypedValue>>,
}

fields!(StepView: FIELDS);

impl StepView {
    /// `previous` is the step at the same position in the previous case. As much of it as possible is reused.
    pub(super) fn new(
        model: &Arc<Model>,
        encoding: Encoding,
        index: usize,
        mut step: Step,
        previous: Option<&Arc<Self>>,
    ) -> Arc<Self> {
        let value = step.value.as_mut().map(|value| std::mem::replace(value, specline_asn1::Value::Null));
        let previous = previous.filter(|previous| {
            let own = &previous.shared.step;
            Arc::ptr_eq(&own.form, &step.form)
                && previous.shared.encoding == encoding
                && (&own.at, &own.invalid, &own.value) == (&step.at, &step.invalid, &step.value)
        });
        let shared = match previous {
            Some(same) if same.value.as_ref().map(|own| &own.value) == value.as_ref() => return Arc::clone(same),
            Some(previous) => Arc::clone(&previous.shared),
            None => Arc::new(SharedStep {
                model: Arc::clone(model),
                step,
                encoding,
                index,
                heading: OnceLock::new(),
                around_value: OnceLock::new(),
                fields: Default::default(),
            }),
        };
        let value = shared.step.form.syntax.zip(value).map(|(ty, value)| Arc::new(TypedValue::new(&shared, ty, value)));
        Arc::new(Self { shared, value })
    }

    pub(super) fn form(&self) -> &Arc<Form> {
        &self.shared.step.form
    }

    pub(super) fn heading(&self) -> u64 {
        let SharedStep { model, step, heading, .. } = &*self.shared;
        *heading.get_or_init(|| CaseId::heading(model, &step.form, step.at.as_ref()))
    }

    /// What the step's value contributes to the id of its case.
    pub(super) fn identifying_octets(&self) -> &[u8] {
        self.value.as_ref().map_or(&[], |value| value.ber().unwrap_or_else(|| value.notation().as_bytes()))
    }

    fn field(&self, name: &str) -> Option<Value> {
        let shared = &self.shared;
        match name {
            "value" => Some(self.value.clone().map(Value::from_dyn_object).into()),
            // If a line expects an error or has LIKE, its instructions depend on its value, so they cannot be shared.
            "instructions" if shared.step.form.expects_error() || shared.step.form.like.is_some() => {
                let value = self.value.as_ref().map(|typed| typed.value.clone());
                Some(instruction::list(&shared.model, &Step { value, ..shared.step.clone() }))
            }
            "text" => {
                let (before, after) = shared.around_value.get_or_init(|| shared.step.frame(&shared.model));
                Some([before.as_str(), self.value.as_ref().map_or("", |value| value.notation()), after].concat().into())
            }
            _ => {
                // Comparing the first letter first avoids most calls of `memcmp`.
                let index = FIELDS.iter().position(|own| own.bytes().next() == name.bytes().next() && *own == name)?;
                shared.fields[index].get_or_init(|| shared.field(name)).clone()
            }
        }
    }
}

impl SharedStep {
    fn field(&self, name: &str) -> Option<Value> {
        let model = &*self.model;
        let step = &self.step;
        let form = &step.form;
        let operation = form.operation;
        let class = operation.class().map(|class| &model[class]);
        let oid = |head: Option<&Head>| head.and_then(Head::known_oid).map(Oid::to_string).into();
        Some(match name {
            "number" => (self.index + 1).into(),
            "phase" => form.phase.keyword().unwrap_or("main").to_lowercase().into(),
            "label" => form.label.as_deref().into(),
            "op" => form.operation_word().into(),
            "class" => class.map(|class| class.head.name()).into(),
            "class_oid" => oid(class.map(|class| &class.head)),
            "name" => operation.name(model).into(),
            "oid" => oid(match operation {
                Operation::Action(_, action) => Some(&model[action].head),
                Operation::Create(class) | Operation::Delete(class) => Some(&model[class].head),
                _ => operation.attribute().map(|attribute| &model[attribute].head),
            }),
            "at" => step.at.as_ref().map(|at| at.to_string(model)).into(),
            "scope" => form.scoping.as_ref().map(|scoping| scoping.to_string(model)).into(),
            "like" => form.like.as_ref().map(|name| model.name_to_string(name)).into(),
            "type" => form
                .syntax
                .filter(|_| !matches!(operation, Operation::Create(_)))
                .map(|ty| model.schema.qualified_name(ty))
                .into(),
            "seconds" => match operation {
                Operation::Wait(_, time) => seconds(time),
                _ => Value::from(()),
            },
            "encoding" => self.encoding.word().into(),
            "invalid" => step.invalid.as_deref().into(),
            "outcome" => {
                let outcome = instructions(model, step).into_iter().find_map(|instruction| match instruction {
                    Instruction::Answer(answer) | Instruction::Scoped(ScopedInstruction::Answer(answer)) => {
                        Some(answer.outcome)
                    }
                    _ => None,
                });
                outcome.map(instruction::outcome).into()
            }
            "reads_back" => {
                let reads = |own: &Instruction<'_>| {
                    matches!(
                        own,
                        Instruction::ReadBack
                            | Instruction::Unchanged
                            | Instruction::Presence(_)
                            | Instruction::Scoped(ScopedInstruction::Compare(_))
                    )
                };
                instructions(model, step).iter().any(reads).into()
            }
            "instructions" => instruction::list(model, step),
            "expect" => form.closing().trim().into(),
            "expectations" => form.expectations.iter().map(|own| instruction::expectation(model, own)).collect(),
            "nest" => form.nest.iter().map(enclosure).collect(),
            _ => return None,
        })
    }
}

/// A time in seconds. It is an integer if the time has no fraction.
pub(super) fn seconds(time: Duration) -> Value {
    if time.subsec_nanos() == 0 { time.as_secs().into() } else { time.as_secs_f64().into() }
}

fn enclosure(enclosure: &Enclosure) -> Value {
    match *enclosure {
        Enclosure::Branch { block, branch } => {
            context! { kind => "parallel", block => block + 1, branch => branch + 1 }
        }
        Enclosure::Deadline { block, within } => {
            context! { kind => "deadline", block => block + 1, seconds => seconds(within) }
        }
    }
}

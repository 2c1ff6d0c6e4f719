//! A step, as a template sees it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use minijinja::{Value, context};
use specline_asn1::Oid;
use specline_case::{CaseId, Enclosure, Form, Operation, Step};
use specline_gdmo::{Head, Model};
use specline_procedure::{Instruction, instructions};

use super::instruction;
use super::suite::fields;
use super::value::Typed;

pub(super) const FIELDS: [&str; 21] = [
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
    "type",
    "value",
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

/// All of a step but its value. A run of cases shares one.
pub(super) struct Frame {
    pub model: Arc<Model>,
    /// Its value, if it has one, is only a placeholder.
    pub step: Step,
    index: usize,
    heading: OnceLock<u64>,
    around_value: OnceLock<(String, String)>,
    fields: [OnceLock<Option<Value>>; FIELDS.len()],
}

pub(super) struct StepView {
    frame: Arc<Frame>,
    value: Option<Arc<Typed>>,
}

fields!(StepView: FIELDS);

impl StepView {
    /// `previous` is the step at the same place in the case before.
    pub(super) fn new(model: &Arc<Model>, index: usize, mut step: Step, previous: Option<&Arc<Self>>) -> Arc<Self> {
        let value = step.value.as_mut().map(|value| std::mem::replace(value, specline_asn1::Value::Null));
        let previous = previous.filter(|previous| {
            let own = &previous.frame.step;
            Arc::ptr_eq(&own.form, &step.form)
                && (&own.at, &own.invalid, &own.value) == (&step.at, &step.invalid, &step.value)
        });
        let frame = match previous {
            Some(same) if same.value.as_ref().map(|own| &own.value) == value.as_ref() => return Arc::clone(same),
            Some(previous) => Arc::clone(&previous.frame),
            None => {
                let (heading, around_value, fields) = Default::default();
                Arc::new(Frame { model: Arc::clone(model), step, index, heading, around_value, fields })
            }
        };
        let value = frame.step.form.syntax.zip(value).map(|(ty, value)| Arc::new(Typed::new(&frame, ty, value)));
        Arc::new(Self { frame, value })
    }

    pub(super) fn form(&self) -> &Arc<Form> {
        &self.frame.step.form
    }

    pub(super) fn heading(&self) -> u64 {
        let Frame { model, step, heading, .. } = &*self.frame;
        *heading.get_or_init(|| CaseId::heading(model, &step.form, step.at.as_ref()))
    }

    pub(super) fn identifying_octets(&self) -> &[u8] {
        self.value.as_ref().map_or(&[], |value| value.ber().unwrap_or_else(|| value.notation().as_bytes()))
    }

    fn field(&self, name: &str) -> Option<Value> {
        let frame = &self.frame;
        match name {
            "value" => Some(self.value.clone().map(Value::from_dyn_object).into()),
            // These two kinds of line have instructions that depend on the value, of which the frame has only a placeholder.
            "instructions" if frame.step.form.expects_error() || frame.step.form.like.is_some() => {
                let value = self.value.as_ref().map(|typed| typed.value.clone());
                Some(instruction::list(&frame.model, &Step { value, ..frame.step.clone() }))
            }
            "text" => {
                let (before, after) = frame.around_value.get_or_init(|| frame.step.frame(&frame.model));
                Some([before.as_str(), self.value.as_ref().map_or("", |value| value.notation()), after].concat().into())
            }
            _ => {
                // Comparing the first letter first spares most calls of `memcmp`.
                let index = FIELDS.iter().position(|own| own.bytes().next() == name.bytes().next() && *own == name)?;
                frame.fields[index].get_or_init(|| frame.field(name)).clone()
            }
        }
    }
}

impl Frame {
    fn field(&self, name: &str) -> Option<Value> {
        let (model, step, form) = (&*self.model, &self.step, &self.step.form);
        let (operation, class) = (form.operation, form.operation.class().map(|class| &model[class]));
        let oid = |head: Option<&Head>| head.and_then(Head::known_oid).map(Oid::to_string).into();
        Some(match name {
            "number" => (self.index + 1).into(),
            "phase" => form.phase.keyword().unwrap_or("main").to_lowercase().into(),
            "label" => form.label.as_deref().into(),
            "op" => operation.verb().keyword().to_lowercase().into(),
            "class" => class.map(|class| class.head.name()).into(),
            "class_oid" => oid(class.map(|class| &class.head)),
            "name" => operation.name(model).into(),
            "oid" => oid(match operation {
                Operation::Action(_, action) => Some(&model[action].head),
                Operation::Create(class) | Operation::Delete(class) => Some(&model[class].head),
                _ => operation.attribute().map(|attribute| &model[attribute].head),
            }),
            "at" => step.at.as_ref().map(|at| at.to_string(model)).into(),
            "like" => form.like.as_ref().map(|name| model.name_to_string(name)).into(),
            "type" => form
                .syntax
                .filter(|_| !matches!(operation, Operation::Create(_)))
                .map(|ty| model.schema.qualified_name(ty))
                .into(),
            "seconds" => if let Operation::Wait(_, time) = operation { Some(seconds(time)) } else { None }.into(),
            "invalid" => step.invalid.as_deref().into(),
            "outcome" => {
                let outcome = instructions(model, step).into_iter().find_map(|instruction| match instruction {
                    Instruction::Answer(answer) => Some(answer.outcome),
                    _ => None,
                });
                outcome.map(instruction::outcome).into()
            }
            "reads_back" => {
                let reads = |own: &Instruction<'_>| {
                    matches!(own, Instruction::ReadBack | Instruction::Unchanged | Instruction::Presence(_))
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

/// A whole number where it is one.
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

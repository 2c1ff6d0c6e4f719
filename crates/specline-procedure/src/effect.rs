//! What the read-back must show after a trigger, if no `EXPECT VALUE` says so.

use specline_asn1::{TypeId, Value};
use specline_case::{Operation, SetTerm};
use specline_element::ModifyOperator;
use specline_gdmo::{Class, Id, Model};

/// What must be read back.
#[derive(Clone, Copy, Debug)]
pub enum Effect<'c> {
    /// The value that was sent.
    Replaced,
    /// The attribute's `DEFAULT VALUE`, or any value if the model gives none.
    Reset(Option<&'c Value>),
    /// The members that were sent, those that were there before, and no others.
    Added,
    /// The members that were there before, less those that were sent.
    Removed,
    /// An object of this class, with the readable attributes that were sent.
    Created(Id<Class>),
}

/// A trigger that was sent, for judging what is read back.
#[derive(Clone, Copy, Debug)]
pub struct Change<'c> {
    /// What it should do.
    pub effect: Effect<'c>,
    /// The value that it sent.
    pub sent: Option<&'c Value>,
    /// What the attribute held just before. If this is not known, the other members of a set are not checked.
    pub before: Option<&'c Value>,
}

impl<'c> Effect<'c> {
    /// The effect of an operation. `None` if it changes nothing that can be read.
    pub fn of(model: &'c Model, operation: Operation) -> Option<Self> {
        let operator = match operation {
            Operation::Create(class) => return Some(Self::Created(class)),
            Operation::Modify(.., operator) => operator,
            _ => return None,
        };
        let field = operation.readable_field(model)?;
        Some(match operator {
            ModifyOperator::Replace => Self::Replaced,
            ModifyOperator::AddValues => Self::Added,
            ModifyOperator::RemoveValues => Self::Removed,
            ModifyOperator::SetToDefault => Self::Reset(field.default.as_ref()),
        })
    }

    /// Whether the trigger changes some members of a set, and must leave the others alone.
    pub fn keeps_other_members(self) -> bool {
        matches!(self, Self::Added | Self::Removed)
    }
}

impl Change<'_> {
    /// Checks the value of type `ty` that was read back. The error holds what was expected and what was found, in
    /// words.
    pub fn check(&self, model: &Model, ty: TypeId, found: &Value) -> Result<(), (String, String)> {
        let text = |value: &Value| model.value_to_string(ty, value);
        let expect = |due: &Value, found: &Value| {
            if SetTerm::is_same(model, ty, due, found) { Ok(()) } else { Err((text(due), text(found))) }
        };
        match (self.effect, self.sent) {
            (Effect::Reset(Some(default)), _) => expect(&model.schema.canonical(ty, default.clone()), found),
            (Effect::Reset(None), _) | (_, None) => Ok(()),
            (Effect::Replaced, Some(sent)) => expect(sent, found),
            (Effect::Added | Effect::Removed, Some(sent)) => {
                self.unmet_members(model, ty, sent, found).map_or(Ok(()), |expected| Err((expected, text(found))))
            }
            (Effect::Created(class), Some(sent)) => {
                let given = |whole: &Value| {
                    let fields = model
                        .record_fields(class)
                        .filter(|(own, field)| field.access.get && sent.member(&own.name).is_some());
                    Value::Record(
                        fields
                            .filter_map(|(own, _)| Some((own.name.clone(), whole.member(&own.name)?.clone())))
                            .collect(),
                    )
                };
                expect(&given(sent), &given(found))
            }
        }
    }

    /// Whether another change to the same attribute can undo this one. Adding and removing different members cannot.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        match (self.effect, other.effect) {
            (Effect::Added, Effect::Added) | (Effect::Removed, Effect::Removed) => false,
            (Effect::Added, Effect::Removed) | (Effect::Removed, Effect::Added) => {
                members(self.sent).iter().any(|member| members(other.sent).contains(member))
            }
            _ => true,
        }
    }

    /// If the set `found` does not have the right members, a description of what was expected.
    fn unmet_members(&self, model: &Model, ty: TypeId, sent: &Value, found: &Value) -> Option<String> {
        let element = model.schema.kind(ty).element()?;
        let has = |set: &[Value], member: &Value| set.iter().any(|own| SetTerm::is_same(model, element, own, member));
        let changed = members(Some(sent));
        let held = members(Some(found));
        let is_added = matches!(self.effect, Effect::Added);
        if changed.iter().any(|member| has(held, member) != is_added) {
            return Some(format!("{} of {}", if is_added { "all" } else { "none" }, model.value_to_string(ty, sent)));
        }
        let before = members(Some(self.before?));
        let keeps = |these: &[Value], those: &[Value]| these.iter().all(|own| has(changed, own) || has(those, own));
        let count =
            |set: &[Value], member| set.iter().filter(|own| SetTerm::is_same(model, element, own, member)).count();
        let has_doubled = changed.iter().any(|member| count(held, member) > count(before, member).max(1));
        if keeps(before, held) && keeps(held, before) && !has_doubled {
            return None;
        }
        let others = before.iter().filter(|own| !has(changed, own));
        let due = others.chain(changed.iter().filter(|_| is_added)).cloned().collect();
        Some(model.value_to_string(ty, &model.schema.canonical(ty, Value::List(due))))
    }
}

fn members(set: Option<&Value>) -> &[Value] {
    if let Some(Value::List(members)) = set { members } else { &[] }
}

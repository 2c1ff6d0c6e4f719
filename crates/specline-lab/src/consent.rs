//! Classifies the triggers that cannot be undone on real equipment, and so need consent.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use specline_asn1::Strictness;
use specline_case::{Operation, Step};
use specline_element::ModifyOperator;
use specline_gdmo::Model;
use specline_source::listing;

/// A kind of trigger whose effect the runner may be unable to undo.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Risk {
    /// An action. The definitions describe its effect only in prose.
    Action,
    /// A CREATE.
    Create,
    /// A DELETE.
    Delete,
    /// A change that the model forbids, sent on purpose.
    Invalid,
    /// A change to an attribute that cannot be read first, or cannot be written back.
    Unreadable,
    /// A message to a device. The definitions do not say what it changes.
    Value,
}

impl Risk {
    /// Every kind.
    pub const ALL: [Self; 6] = [Self::Action, Self::Create, Self::Delete, Self::Invalid, Self::Unreadable, Self::Value];

    /// The word for it in `allow` and `--allow`.
    pub fn word(self) -> &'static str {
        match self {
            Self::Action => "action",
            Self::Create => "create",
            Self::Delete => "delete",
            Self::Invalid => "invalid",
            Self::Unreadable => "unreadable",
            Self::Value => "value",
        }
    }

    /// Its bit in [`Risks`].
    fn bit(self) -> u8 {
        1 << self as u8
    }
}

impl FromStr for Risk {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let unknown = || format!("expected {}", listing(Self::ALL.map(Self::word), "or"));
        Self::ALL.into_iter().find(|risk| risk.word() == word.trim()).ok_or_else(unknown)
    }
}

/// A set of [`Risk`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Risks(u8);

impl Risks {
    /// The risks of sending a trigger.
    pub fn of(model: &Model, step: &Step) -> Self {
        let form = &step.form;
        let breaks_syntax =
            || step.value.as_ref().is_some_and(|value| form.conform(model, value, Strictness::Known).is_err());
        let mut is_invalid = step.invalid.is_some() || form.expects_error() && breaks_syntax();
        let operation_risk = match form.operation {
            Operation::Get(..) | Operation::Value(_) | Operation::Wait(..) => return Self::default(),
            Operation::Action(..) => Some(Risk::Action),
            Operation::Create(_) => Some(Risk::Create),
            Operation::Delete(_) => Some(Risk::Delete),
            Operation::Modify(class, attribute, operator) => {
                let access = model[class].field(attribute).map(|field| field.access).unwrap_or_default();
                let is_permitted = operator.is_permitted(access);
                let has_inverse = match operator {
                    ModifyOperator::Replace => false,
                    ModifyOperator::AddValues => access.remove,
                    ModifyOperator::RemoveValues => access.add,
                    ModifyOperator::SetToDefault => access.add && access.remove,
                };
                is_invalid |= !is_permitted;
                let can_be_restored = access.get && (access.replace || has_inverse);
                (is_permitted && !can_be_restored).then_some(Risk::Unreadable)
            }
        };
        [operation_risk, is_invalid.then_some(Risk::Invalid)].into_iter().flatten().collect()
    }

    /// The risks of a step in a dialogue with a device.
    pub fn in_dialogue(step: &Step) -> Self {
        let risks = [step.form.is_message().then_some(Risk::Value), step.invalid.as_ref().map(|_| Risk::Invalid)];
        risks.into_iter().flatten().collect()
    }

    /// The union of the two sets.
    pub fn and(self, others: Self) -> Self {
        Self(self.0 | others.0)
    }

    /// The risks in this set that are not in `others`.
    pub fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The risks in the set, in the order of [`Risk::ALL`].
    pub fn iter(self) -> impl Iterator<Item = Risk> {
        Risk::ALL.into_iter().filter(move |risk| self.0 & risk.bit() != 0)
    }
}

impl FromIterator<Risk> for Risks {
    fn from_iter<I: IntoIterator<Item = Risk>>(risks: I) -> Self {
        Self(risks.into_iter().fold(0, |bits, risk| bits | risk.bit()))
    }
}

/// Parses a list such as `action,create`.
impl FromStr for Risks {
    type Err = String;

    fn from_str(words: &str) -> Result<Self, String> {
        words.split(',').filter(|word| !word.is_empty()).map(Risk::from_str).collect()
    }
}

/// Writes a list such as `action,create`.
impl fmt::Display for Risks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.iter().map(Risk::word).format(","))
    }
}

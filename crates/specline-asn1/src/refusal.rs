//! Why PER or OER cannot write a value, and which part of it is at fault.

use itertools::Itertools;

use crate::{Component, Name, Unencodable, Value};

/// Why a part of a value has no encoding.
pub(crate) struct Refusal {
    /// The names that lead to the part, innermost first.
    path: Vec<Name>,
    reason: Unencodable,
}

impl Refusal {
    /// The same refusal, as the value that has the part under this name sees it.
    pub(crate) fn within(mut self, name: &Name) -> Self {
        self.path.push(name.clone());
        self
    }
}

impl From<Unencodable> for Refusal {
    fn from(reason: Unencodable) -> Self {
        Self { path: vec![], reason }
    }
}

impl From<Refusal> for Unencodable {
    fn from(Refusal { path, reason }: Refusal) -> Self {
        if path.is_empty() { reason } else { Self(format!("{}: {reason}", path.iter().rev().format("."))) }
    }
}

pub(crate) fn refuse<T>(reason: String) -> Result<T, Refusal> {
    Err(Unencodable(reason).into())
}

/// What a record's value holds for each of its type's components. It fails if the value holds anything else.
pub(crate) fn slots<'v>(
    members: &[Component],
    values: &'v [(Name, Value)],
) -> Result<Vec<Option<&'v (Name, Value)>>, Refusal> {
    // The values are in the type's order, so one pass pairs them with its components.
    let mut rest = values.iter().peekable();
    let slots = members.iter().map(|member| rest.next_if(|(name, _)| *name == member.name)).collect();
    match rest.next() {
        Some((name, _)) => refuse(format!("the encoding has no place for `{name}` here")),
        None => Ok(slots),
    }
}

//! What a line may read back when a branch beside it changes the same attribute.

use specline_asn1::{Oid, Value};
use specline_case::element::Operator;
use specline_case::{Enclosure, Form, Operation};
use specline_gdmo::{Model, ObjectName};

use crate::progress::Progress;

/// A line, and the value that it sent.
pub(crate) type Change<'c> = (&'c Form, Option<&'c Value>);

impl Progress {
    /// The changes to an attribute that lines beside `own` have sent so far.
    pub(crate) fn rivals(&self, model: &Model, own: &Form, object: &ObjectName, attribute: &Oid) -> Vec<Change<'_>> {
        let sent = self.changes_in_blocks.iter().filter(|(_, name, _)| name == object);
        let is_rival = |(form, _): &Change<'_>| {
            form.operation.attribute().is_some_and(|id| model[id].head.known_oid() == Some(attribute))
                && Enclosure::are_concurrent(&own.nest, &form.nest)
        };
        sent.map(|(index, _, value)| (&*self.forms[*index], value.as_ref())).filter(is_rival).collect()
    }
}

/// Whether one change can undo the other. Adding and removing different members must both take effect.
pub(crate) fn conflicts(own: Change<'_>, other: Change<'_>) -> bool {
    match (members(own), members(other)) {
        (Some((own_way, own)), Some((way, others))) => {
            own_way != way && own.iter().any(|member| others.contains(member))
        }
        _ => true,
    }
}

fn members((form, value): Change<'_>) -> Option<(Operator, &[Value])> {
    match (form.operation, value?) {
        (Operation::Modify(.., way @ (Operator::AddValues | Operator::RemoveValues)), Value::List(members)) => {
            Some((way, members))
        }
        _ => None,
    }
}

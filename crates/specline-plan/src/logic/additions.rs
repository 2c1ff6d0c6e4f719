//! Builds the formulas about extension additions, which a peer of an earlier version lacks.

use specline_asn1::{Component, Name, Schema};
use specline_space::{Formula, NodeId};

use super::{FormulaBuilder, FormulaResult, all, pick};
use crate::tree::{Node, Shape};

/// Whether a record with the addition at index `held` must have the component at index `due` too. That is so for the
/// mandatory additions before it and in its group (X.680 clause 25).
pub(crate) fn demands(members: &[Component], held: usize, due: usize) -> bool {
    let is_in_group = members[due].group.is_some() && members[due].group == members[held].group;
    members[held].is_addition && members[due].is_mandatory_addition() && (due < held || due > held && is_in_group)
}

impl FormulaBuilder<'_> {
    /// The formula "this record has every addition that its other additions demand". It assumes that the node is held.
    pub(crate) fn has_due_additions(self, node: &Node) -> FormulaResult<Formula> {
        let schema = &self.model.schema;
        let members = schema.kind(node.ty).members();
        let Shape::Record(parts) = &node.shape else { return Ok(Formula::Const(true)) };
        if !members.iter().any(Component::is_mandatory_addition) {
            return Ok(Formula::Const(true));
        }
        let is_absent = |member: &Component| match parts.iter().find(|(name, _)| *name == member.name) {
            None => Ok(Formula::Const(true)),
            Some((_, Node { shape: Shape::Copy(_), .. })) => Ok(Formula::Const(false)),
            Some((_, part)) => self.has(part, schema.default_of(member)),
        };
        all((0..members.len()).flat_map(|held| {
            // The nearest on each side are enough, since they demand the others in turn.
            let before = (0..held).rfind(|&due| demands(members, held, due));
            let after = (held + 1..members.len()).find(|&due| demands(members, held, due));
            let implication =
                move |due: usize| Ok(Formula::or([is_absent(&members[held])?, !is_absent(&members[due])?]));
            before.into_iter().chain(after).map(implication)
        }))
    }
}

impl Node {
    /// The nodes at and under this one that decide whether a mandatory addition is present, each with its path.
    pub(crate) fn mandatory_additions(&self, schema: &Schema) -> Vec<(Vec<Name>, NodeId)> {
        let mut found = vec![];
        self.walk(true, &mut |path, node| {
            let Shape::Record(parts) = &node.shape else { return };
            for (name, part) in parts.iter().filter(|(_, part)| matches!(part.shape, Shape::Optional(_))) {
                let member = schema.kind(node.ty).member(name);
                if member.is_some_and(Component::is_mandatory_addition) {
                    found.push(([path, std::slice::from_ref(name)].concat(), part.id));
                }
            }
        });
        found
    }
}

/// The formula "the case lacks this addition, though it has the record around it".
pub(crate) fn lacks_addition(addition: NodeId) -> Formula {
    Formula::and([Formula::Held(addition), pick(addition, 0)])
}

//! Lists all the leaves of a line that only a clause can give values, so that one error asks for them all.

use itertools::Itertools;
use specline_asn1::{Deferred, Name, Role, TypeId, Value, path_text};
use specline_source::Diagnostic;

use super::{Builder, Context, NoValue, NoValueCause};
use crate::domain::Domain;
use crate::tree::Node;

/// A leaf that needs a clause.
pub(super) struct MissingLeaf {
    ty: TypeId,
    path: Vec<Name>,
    example: String,
}

impl Builder<'_> {
    /// While the missing leaves are being listed, records one and gives it a placeholder, so that building goes on.
    pub(super) fn note_if_missing(&mut self, ty: TypeId, built: Result<Node, NoValue>) -> Result<Node, NoValue> {
        let (Some(missing), Err(NoValue { why: NoValueCause::NeedsClause(_, example), path })) =
            (&mut self.missing, &built)
        else {
            return built;
        };
        missing.push(MissingLeaf { ty, path: path.clone(), example: example.to_string() });
        self.leaf(ty, Domain::of_values([Value::Deferred(Deferred::Tester)]))
    }

    /// Whether this is a name whose missing parts are being listed. In a VALUE line, such as a certificate's, a name
    /// need not be that of a managed object.
    pub(super) fn lists_parts_of(&self, ty: TypeId) -> bool {
        self.missing.is_some()
            && matches!(self.model.schema[ty].role, Some(Role::DistinguishedName | Role::RelativeName))
    }

    /// Builds the line's value again to find its missing leaves. If there are several, it adds a hint to `error` for
    /// each of their types.
    pub(super) fn with_missing_leaves(&mut self, mut error: Diagnostic, root: TypeId, context: &Context) -> Diagnostic {
        const MOST_NAMED: usize = 3;
        self.missing = Some(vec![]);
        self.path.clear();
        // Any other error comes up again once the clauses are there.
        let _ = self.node(root, context);
        let leaves = self.missing.iter().flatten().unique_by(|leaf| path_text(&leaf.path)).collect_vec();
        if leaves.len() < 2 {
            return error;
        }
        let type_name = |leaf: &MissingLeaf| self.model.schema.type_name(leaf.ty);
        error =
            error.hint(format!("{} nodes have no value yet; one clause can serve all those of a type", leaves.len()));
        for first in leaves.iter().unique_by(|leaf| type_name(leaf)) {
            let own = leaves.iter().filter(|leaf| type_name(leaf) == type_name(first)).collect_vec();
            let mut names = own.iter().take(MOST_NAMED).map(|leaf| format!("`{}`", path_text(&leaf.path))).join(", ");
            if own.len() > MOST_NAMED {
                names += &format!(" and {} more", own.len() - MOST_NAMED);
            }
            error = error.hint(format!("`(EVERY {} {})` gives {names}", type_name(first), first.example));
        }
        error
    }
}

//! Finds the nodes of a type that a selector selects.

use itertools::Itertools;
use specline_asn1::{Kind, Name, ResolvedSelector, Schema, ShapeId, TypeId};
use specline_case::matches_in_type;
use specline_case::notation::Selector;
use specline_source::{Diagnostic, Outcome, Topic, listing};

/// How many nodes of a type are visited. A selector that reaches further is checked when a value arrives.
const MOST_VISITED: usize = 100_000;

/// The names that lead to a node, each with whether it names a CHOICE alternative.
type NodePath = Vec<(Name, bool)>;

/// Resolves a selector that rules read, and gives the type of what it selects.
///
/// It may match several nodes of the type only if they are in different alternatives, so that a value holds at most
/// one.
pub(super) fn one_at_a_time(schema: &Schema, root: TypeId, selector: &Selector) -> Outcome<(ResolvedSelector, TypeId)> {
    let (resolved, found) = node_paths(schema, root, selector)?;
    let are_exclusive = |a: &NodePath, b: &NodePath| {
        a.iter().zip(b).find(|(a, b)| a != b).is_some_and(|((_, is_choice), _)| *is_choice)
    };
    match found.iter().tuple_windows().find(|((a, _), (b, _))| !are_exclusive(a, b)) {
        Some((a, b)) => Err(several(selector, [a, b], "a value could hold both of")),
        None => Ok((resolved, found[0].1)),
    }
}

/// The names that lead to the node that a selector selects, and its type. It must select exactly one node.
pub(super) fn only(schema: &Schema, root: TypeId, selector: &Selector) -> Outcome<(Vec<Name>, TypeId)> {
    match &node_paths(schema, root, selector)?.1[..] {
        [(node_path, ty)] => Ok((node_path.iter().map(|(name, _)| name.clone()).collect(), *ty)),
        found => Err(several(selector, found, "this could mean any of")),
    }
}

fn several<'w>(
    selector: &Selector,
    found: impl IntoIterator<Item = &'w (NodePath, TypeId)>,
    message: &str,
) -> Diagnostic {
    let paths = found.into_iter().map(|(node_path, _)| node_path.iter().map(|(name, _)| name).join("."));
    Diagnostic::error(Topic::Ambiguous, &selector.span, format!("{message} {}", listing(paths, "and")))
        .hint("make the selector longer")
}

/// Every node that a selector selects. It is an error if there is none.
fn node_paths(
    schema: &Schema,
    root: TypeId,
    selector: &Selector,
) -> Outcome<(ResolvedSelector, Vec<(NodePath, TypeId)>)> {
    let resolved = matches_in_type(schema, root, "", selector)?.resolved;
    if resolved.has_positions() {
        return Err(Diagnostic::error(Topic::Meaning, &selector.span, "rules cannot name a position in a list"));
    }
    let found = search(schema, root, &resolved);
    if found.is_empty() {
        return Err(Diagnostic::error(Topic::Meaning, &selector.span, "rules cannot look into an open type"));
    }
    Ok((resolved, found))
}

/// The selector for the node at `path`. It has a leading dot if it would otherwise select other nodes too.
pub(super) fn spelled(schema: &Schema, root: TypeId, path: &[Name]) -> String {
    let is_plain = path.is_empty() || search(schema, root, &ResolvedSelector::new(false, path.to_vec())).len() == 1;
    format!("{}{}", if is_plain { "" } else { "." }, path.join("."))
}

fn search(schema: &Schema, root: TypeId, selector: &ResolvedSelector) -> Vec<(NodePath, TypeId)> {
    let mut search = Search { schema, selector, node_path: vec![], inside: vec![], found: vec![], visited: 0 };
    search.visit(root);
    search.found
}

struct Search<'s> {
    schema: &'s Schema,
    selector: &'s ResolvedSelector,
    node_path: NodePath,
    /// The types that enclose the current node. They are not entered again, so that recursive types end.
    inside: Vec<ShapeId>,
    found: Vec<(NodePath, TypeId)>,
    visited: usize,
}

impl Search<'_> {
    fn visit(&mut self, ty: TypeId) {
        let kind = self.schema.kind(ty);
        let shape = self.schema[ty].shape;
        self.visited += 1;
        if self.selector.matches(&self.node_path.iter().map(|(name, _)| name.clone()).collect_vec()) {
            self.found.push((self.node_path.clone(), ty));
            return;
        }
        if self.inside.contains(&shape)
            || self.visited > MOST_VISITED
            || self.inside.len() > specline_source::MAX_NESTING
        {
            return;
        }
        self.inside.push(shape);
        if let Kind::List { element, .. } = kind {
            self.visit(*element);
        }
        for member in kind.members() {
            self.node_path.push((member.name.clone(), matches!(kind, Kind::Choice(_))));
            self.visit(member.ty);
            self.node_path.pop();
        }
        self.inside.pop();
    }
}

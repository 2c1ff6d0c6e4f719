//! Describes a test's trees in words, for the `show` command.

use itertools::Itertools;
use num_bigint::BigUint;
use specline_case::Flow;
use specline_case::notation::time_text;

use crate::TestPlan;
use crate::tree::{LineAddress, Node, Shape};

/// A labelled tree.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    /// The node's name.
    pub label: String,
    /// The node's kind, or the values that it takes.
    pub detail: String,
    /// The number of its values, if it is a node of a value or a whole test.
    pub count: Option<BigUint>,
    /// The nodes directly below it.
    pub children: Vec<Outline>,
}

impl Outline {
    /// A node with no children.
    pub fn new(label: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { label: label.into(), detail: detail.into(), ..Self::default() }
    }
}

/// The outlines of `lines`, in their blocks.
fn sequence(parts: &[Flow], lines: &[Outline]) -> Vec<Outline> {
    let block = |label: String, children| Outline { children, ..Outline::new(label, "") };
    let branch = |(number, branch): (usize, &Vec<Flow>)| block(format!("branch {number}"), sequence(branch, lines));
    let part = |part: &Flow| match part {
        Flow::Step(index) => lines[*index].clone(),
        Flow::Parallel(branches) => block("PARALLEL".into(), (1..).zip(branches).map(branch).collect()),
        Flow::Deadline(within, body) => block(format!("WITHIN {}", time_text(*within)), sequence(body, lines)),
    };
    parts.iter().map(part).collect()
}

impl TestPlan<'_> {
    /// The test's tree, with each leaf's values and each node's count. Only the count at the top takes the conditions
    /// into account.
    pub fn outline(&self) -> Outline {
        let line = |line: &crate::tree::LineTree| {
            let at = match &line.at {
                LineAddress::Fixed(address) => address.as_ref().map(|address| address.to_string(self.model)),
                LineAddress::Each(set) => Some(self.objects[*set].describe(self.model, self.model.object_instance())),
            };
            let label =
                format!("{}{}", line.form.opening(self.model), at.map(|at| format!(" AT {at}")).unwrap_or_default());
            line.root.as_ref().map_or_else(|| Outline::new(&label, ""), |root| self.node_outline(&label, root))
        };
        let conditions =
            self.conditions.iter().map(|span| Outline::new("WHERE", span.text().split_whitespace().join(" ")));
        let count = self.all_cases();
        let lines = self.lines.iter().map(line).collect_vec();
        let parts = sequence(&Flow::of(self.lines.iter().map(|line| &line.form)), &lines);
        Outline {
            count,
            children: parts.into_iter().chain(conditions).collect(),
            ..Outline::new(format!("TEST {}", self.test.name), "")
        }
    }

    fn node_outline(&self, label: &str, node: &Node) -> Outline {
        let keyword = self.model.schema.kind(node.ty).keyword();
        let count = Some(self.space.count_under(node.id));
        let detail = match &node.shape {
            Shape::Optional(inner) => {
                let inner = self.node_outline(label, inner);
                return Outline { detail: format!("{}, or absent", inner.detail), count, ..inner };
            }
            Shape::Open(inner) if self.model.schema.contained(node.ty).is_some() => {
                let inner = self.node_outline(label, inner);
                return Outline { detail: format!("{keyword} CONTAINING {}", inner.detail), count, ..inner };
            }
            Shape::Open(inner) => return self.node_outline(label, inner),
            Shape::Leaf(domain) => domain.describe(self.model, node.ty),
            Shape::Copy(reference) => format!("as {}", reference.part),
            Shape::List { lengths, .. } => {
                format!("{keyword}, SIZE {}", specline_asn1::Integers::of(lengths.iter().map(|&length| length.into())))
            }
            Shape::Elements { .. } => format!("{keyword} information elements"),
            Shape::Variants(_) if self.model.schema.kind(node.ty).element().is_some() => {
                format!("{keyword}, by length")
            }
            Shape::Variants(_) => format!("{keyword}, for each identifier"),
            Shape::Record(_) | Shape::Choice(_) => keyword.to_owned(),
        };
        let (unnamed, most) = match node.shape {
            _ if node.has_equal_slots() => ("each element", 1),
            Shape::List { .. } | Shape::Elements { .. } => ("element", usize::MAX),
            _ => ("either", usize::MAX),
        };
        let children = node
            .shape
            .children()
            .take(most)
            .map(|(name, child)| self.node_outline(name.map_or(unnamed, |name| name), child));
        Outline { label: label.to_owned(), detail, count, children: children.collect() }
    }
}

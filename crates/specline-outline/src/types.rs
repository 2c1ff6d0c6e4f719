//! The outline of an ASN.1 type.

use std::sync::Arc;

use itertools::Itertools;
use specline_asn1::{Component, Constraint, ConstraintRule, Kind, Presence, Schema, ShapeId, TypeId};
use specline_gdmo::Model;
use specline_source::MAX_NESTING;

use crate::{Fullness, Outline};

/// More levels of a type are shown for as long as a short outline fits in this many nodes.
/// With the note that says how to see the rest, that is 200 lines.
const MOST_NODES: usize = 199;
/// The same for a type in a template, such as an action's information.
pub(crate) const MOST_NODES_IN_TEMPLATE: usize = 25;
/// How many named numbers a node of a short outline lists.
const MOST_NAMED: usize = 16;
/// How many characters of a constraint a node of a short outline shows.
const LONGEST_CONSTRAINT: usize = 100;

/// The outline of `ty`, with `label` at its root. The first level is always shown. The parts of a structure are shown
/// only where it first appears.
pub fn outline(model: &Model, label: &str, ty: TypeId, fullness: Fullness) -> Outline {
    outline_within(model, label, ty, fullness, MOST_NODES)
}

/// As [`outline`], with another limit for a short outline.
pub(crate) fn outline_within(model: &Model, label: &str, ty: TypeId, fullness: Fullness, most_nodes: usize) -> Outline {
    let draw = |levels| {
        let mut drawing =
            Drawing { model, fullness, most_nodes, opened: vec![], path: vec![], nodes: 0, is_cut: false, levels };
        let outline = drawing.node(label, ty, String::new());
        (outline, drawing)
    };
    if fullness == Fullness::Whole {
        return draw(MAX_NESTING).0;
    }
    let (mut best, mut drawing) = draw(1);
    while drawing.is_cut {
        let (deeper, next) = draw(drawing.levels + 1);
        if next.nodes > most_nodes {
            break;
        }
        best = deeper;
        drawing = next;
    }
    best
}

/// Describes a type in one line: its name, its kind, its named numbers and its constraints.
pub(crate) fn summary(model: &Model, ty: TypeId, fullness: Fullness) -> String {
    let limit = |most| if fullness == Fullness::Short { most } else { usize::MAX };
    let schema = &model.schema;
    let kind = schema.kind(ty);
    let name = Some(schema.type_name(ty)).filter(|&name| name != kind.keyword()).map(|name| format!("{name} ="));
    let structure = match (kind, schema.fault(ty)) {
        (_, Some(cause)) => return format!("{}, which is broken: {}", schema.type_name(ty), cause.message),
        (Kind::Open, _) if !schema.governors(ty).is_empty() => {
            format!("ANY DEFINED BY {}", schema.governors(ty).iter().format(", "))
        }
        (Kind::List { element, .. }, _) => format!("{} {}", kind.keyword(), schema.type_name(*element)),
        _ => kind.keyword().to_owned(),
    };
    let named = kind.named_numbers();
    let listed = named.iter().take(limit(MOST_NAMED)).map(|item| format!("{}({})", item.name, item.number));
    let more =
        named.len().checked_sub(limit(MOST_NAMED)).filter(|&more| more > 0).map(|more| format!("and {more} more"));
    let named = (!named.is_empty()).then(|| format!("{{ {} }}", listed.chain(more).format(", ")));
    let constraints = telling_constraints(schema, ty).into_iter().map(|constraint| {
        let text = constraint.text();
        match text.char_indices().nth(limit(LONGEST_CONSTRAINT)) {
            Some((end, _)) => format!("{}…)", &text[..end]),
            None => text,
        }
    });
    name.into_iter().chain([structure]).chain(named).chain(constraints).join(" ")
}

/// The constraints that are worth showing. In a MIB each lies within the one before, and labels imply their own.
fn telling_constraints(schema: &Schema, ty: TypeId) -> Vec<&Constraint> {
    let all = schema.constraints(ty).collect_vec();
    let is_in_mib = |own: &Constraint| {
        schema.modules().any(|(_, module)| module.is_mib && Arc::ptr_eq(module.copies[0].file(), own.span.file()))
    };
    match all[..] {
        [.., last] if all.iter().any(|own| is_in_mib(own)) => {
            if schema.kind(ty).named_numbers().len() == labels_in(&last.rule) { vec![] } else { vec![last] }
        }
        _ => all,
    }
}

fn labels_in(rule: &ConstraintRule) -> usize {
    if let ConstraintRule::Union(values) = rule { values.len() } else { usize::MAX }
}

/// One attempt to draw a type, down to a given number of levels.
struct Drawing<'m> {
    model: &'m Model,
    fullness: Fullness,
    /// How many nodes a short outline may have.
    most_nodes: usize,
    /// How many levels may be opened.
    levels: usize,
    /// The structures whose parts have been shown.
    opened: Vec<ShapeId>,
    /// The structures that enclose the node being drawn.
    path: Vec<ShapeId>,
    nodes: usize,
    /// Whether more levels would show more.
    is_cut: bool,
}

impl Drawing<'_> {
    fn node(&mut self, label: &str, ty: TypeId, presence: String) -> Outline {
        let closed = self.why_closed(ty);
        self.nodes += 1;
        let summary = summary(self.model, ty, self.fullness);
        let summary = summary.strip_prefix(&format!("{label} = ")).unwrap_or(&summary);
        let detail = format!("{}{summary}{presence}{}", self.tags(ty), closed.unwrap_or_default());
        let children = if closed.is_none() { self.parts(ty) } else { vec![] };
        Outline { children, ..Outline::new(label, detail) }
    }

    /// If the parts of `ty` are not to be shown, the note that says why. It is empty for a type with no parts.
    fn why_closed(&mut self, ty: TypeId) -> Option<&'static str> {
        let schema = &self.model.schema;
        let shape = schema[ty].shape;
        let has_parts = match schema.kind(ty) {
            &Kind::List { element, .. } => !is_plain(self.model, element),
            kind => !kind.members().is_empty() || schema.contained(ty).is_some(),
        };
        if !has_parts {
            Some("")
        } else if self.path.contains(&shape) {
            Some(", recursive")
        } else if schema[ty].role.is_some() && !self.path.is_empty() {
            // Object names, AE titles and filters are well known, and so large that they would bury the rest.
            Some(", …")
        } else if self.opened.contains(&shape) {
            Some(", as above")
        } else if self.path.len() >= self.levels || self.fullness == Fullness::Short && self.nodes > self.most_nodes {
            self.is_cut = true;
            Some(", …")
        } else {
            None
        }
    }

    fn parts(&mut self, ty: TypeId) -> Vec<Outline> {
        let schema = &self.model.schema;
        self.opened.push(schema[ty].shape);
        self.path.push(schema[ty].shape);
        let parts = match schema.kind(ty) {
            &Kind::List { element, .. } => vec![self.node("each element", element, String::new())],
            _ if let Some(contained) = schema.contained(ty) => vec![self.node("contents", contained.ty, String::new())],
            kind => {
                kind.members().iter().map(|member| self.node(&member.name, member.ty, self.presence(member))).collect()
            }
        };
        self.path.pop();
        parts
    }

    /// The tags that appear in the type's encoding, except the universal tag that its keyword implies.
    fn tags(&self, ty: TypeId) -> String {
        let ty = &self.model.schema[ty];
        let explicit = ty.wrappers.iter().map(|tag| format!("{tag} "));
        let own = ty.tag.filter(|tag| tag.class != specline_asn1::TagClass::Universal);
        explicit.chain(own.map(|tag| format!("{tag} IMPLICIT "))).collect()
    }

    fn presence(&self, member: &Component) -> String {
        let presence = match (member.presence, self.model.schema.default_of(member)) {
            (_, Some(default)) => format!(" DEFAULT {}", self.model.value_to_string(member.ty, default)),
            (Presence::Required, _) => String::new(),
            _ => " OPTIONAL".to_owned(),
        };
        if member.is_addition { presence + ", an extension" } else { presence }
    }
}

/// Whether a type is fully described by its keyword, like an INTEGER with no name and no constraint.
fn is_plain(model: &Model, ty: TypeId) -> bool {
    let kind = model.schema.kind(ty);
    kind.members().is_empty() && summary(model, ty, Fullness::Short) == kind.keyword()
}

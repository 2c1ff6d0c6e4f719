//! Collects the changes, and records which definitions each of them reaches.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use specline_asn1::TypeId;
use specline_gdmo::{Class, Id, Model, Package, TemplateKind};
use specline_source::Span;

use crate::change::Finding;
use crate::pairing::Both;
use crate::{DefinitionKind, ModelChange, Subject};

/// The definitions on which one line of a plan relies. They are known by name, so the line may be of either release.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ModelUse {
    names: BTreeSet<(DefinitionKind, String)>,
    /// The ancestors of the line's class. They matter only for the members that they pass on.
    ancestors: BTreeSet<String>,
}

impl ModelUse {
    /// The use of a class, and of the templates with these kinds and indices, such as an attribute of the class.
    pub fn of_class(model: &Model, class: Id<Class>, members: &[(TemplateKind, usize)]) -> Self {
        let has_member = |package: &&Package| crate::gdmo::members_of(package).any(|own| members.contains(&own));
        let packages = model[class].packages.iter().map(|used| &model[used.package]).filter(has_member);
        let heads = (members.iter().map(|&(kind, index)| (kind, model.head_of(kind, index))))
            .chain([(TemplateKind::Class, &model[class].head)])
            .chain(packages.map(|package| (TemplateKind::Package, &package.head)));
        Self {
            names: heads.map(|(kind, head)| (DefinitionKind::Template(kind), head.name().to_owned())).collect(),
            ancestors: model[class].ancestors.iter().map(|&ancestor| model[ancestor].head.name().to_owned()).collect(),
        }
    }

    /// The use of a type alone.
    pub fn of_type(model: &Model, ty: TypeId) -> Self {
        Self { names: [(DefinitionKind::Type, model.schema.qualified_name(ty))].into(), ..Self::default() }
    }

    fn has(&self, subject: &Subject) -> bool {
        subject.names().any(|name| self.names.iter().any(|(kind, own)| *kind == subject.kind && own == name))
    }

    fn matches(&self, Anchor { subject, members }: &Anchor) -> bool {
        let Some(members) = members else { return self.has(subject) };
        let is_ancestor = subject.kind == DefinitionKind::Template(TemplateKind::Class)
            && subject.names().any(|name| self.ancestors.contains(name));
        (is_ancestor || self.has(subject)) && members.iter().any(|member| self.has(member))
    }
}

/// A definition, as a plan may use it.
struct Anchor {
    subject: Arc<Subject>,
    /// If there is a list, only the uses of these members of the definition count.
    members: Option<Vec<Subject>>,
}

/// A definition, a structure of a type, or a change.
#[derive(Default)]
struct Node {
    anchor: Option<Anchor>,
    users: Vec<usize>,
    parts: Vec<usize>,
}

/// What is being compared. Changes that are found there are reported with this subject and path.
#[derive(Clone)]
pub(crate) struct Place {
    pub subject: Arc<Subject>,
    pub path: String,
    pub spans: Both<Option<Span>>,
    pub node: usize,
    /// Whether the subject has the same tokens in both releases.
    pub is_text_alike: bool,
}

impl Place {
    /// The place of a component or other named part.
    pub(crate) fn inside(&self, name: &str, spans: Both<Option<&Span>>) -> Self {
        let path = if self.path.is_empty() { name.to_owned() } else { format!("{}.{name}", self.path) };
        let spans = spans.zip(self.spans.as_ref()).map(|(own, outer)| own.or(outer.as_ref()).cloned());
        Self { path, spans, ..self.clone() }
    }
}

#[derive(Default)]
pub(crate) struct Graph {
    nodes: Vec<Node>,
    /// Each change, with its node.
    found: Vec<(ModelChange, usize)>,
    /// The node of each change, in the final order of the changes.
    change_nodes: Vec<usize>,
}

impl Graph {
    pub(crate) fn add_node(&mut self) -> usize {
        self.nodes.push(Node::default());
        self.nodes.len() - 1
    }

    /// Adds a definition.
    pub(crate) fn add_place(&mut self, subject: Subject, spans: Both<Option<&Span>>, is_text_alike: bool) -> Place {
        let subject = Arc::new(subject);
        let node = self.add_node();
        self.nodes[node].anchor = Some(Anchor { subject: Arc::clone(&subject), members: None });
        Place { subject, path: String::new(), spans: spans.map(|span| span.cloned()), node, is_text_alike }
    }

    /// The same place, for changes that concern only these members of its definition.
    pub(crate) fn only_for(&mut self, place: Place, members: Vec<Subject>) -> Place {
        let node = self.add_node();
        self.nodes[node].anchor = Some(Anchor { subject: Arc::clone(&place.subject), members: Some(members) });
        Place { node, ..place }
    }

    /// Records that whatever changes `part` changes `user` too.
    pub(crate) fn link(&mut self, user: usize, part: usize) {
        self.nodes[user].parts.push(part);
        self.nodes[part].users.push(user);
    }

    /// Adds a change, and returns its node.
    pub(crate) fn report(&mut self, place: &Place, Finding { kind, detail, breaks }: Finding) -> usize {
        let node = self.add_node();
        self.link(place.node, node);
        let change = ModelChange {
            kind,
            subject: Subject::clone(&place.subject),
            path: place.path.clone(),
            detail,
            breaks,
            old_place: place.spans.old.clone(),
            new_place: place.spans.new.clone(),
            used_by: vec![],
        };
        self.found.push((change, node));
        node
    }

    pub(crate) fn changes(&self) -> impl Iterator<Item = &ModelChange> {
        self.found.iter().map(|(change, _)| change)
    }

    /// The changes in their final order, each with the templates that it reaches.
    pub(crate) fn take_changes(&mut self) -> Vec<ModelChange> {
        let mut found = std::mem::take(&mut self.found);
        found.sort_by(|(a, _), (b, _)| (&a.subject, &a.path).cmp(&(&b.subject, &b.path)));
        self.change_nodes = found.iter().map(|&(_, node)| node).collect();
        let complete = |(change, node): (ModelChange, usize)| {
            let reached = self.reached(vec![node], |node| &node.users);
            let subjects = reached.into_iter().filter_map(|node| Some(&*self.nodes[node].anchor.as_ref()?.subject));
            let templates = subjects.filter(|user| matches!(user.kind, DefinitionKind::Template(_)));
            let used_by = templates.filter(|&user| *user != change.subject).sorted().dedup().cloned().collect();
            ModelChange { used_by, ..change }
        };
        found.into_iter().map(complete).collect()
    }

    pub(crate) fn touching(&self, uses: &[ModelUse]) -> Vec<usize> {
        let used: FxHashSet<_> = uses.iter().flat_map(|one| &one.names).map(|(_, name)| name).collect();
        let ancestors: FxHashSet<_> = uses.iter().flat_map(|one| &one.ancestors).collect();
        let is_used = |anchor: &Anchor| {
            anchor.subject.names().any(|name| used.contains(name) || ancestors.contains(name))
                && uses.iter().any(|one| one.matches(anchor))
        };
        let starts = self.nodes.iter().positions(|node| node.anchor.as_ref().is_some_and(is_used)).collect();
        let reached: FxHashSet<_> = self.reached(starts, |node| &node.parts).into_iter().collect();
        self.change_nodes.iter().positions(|node| reached.contains(node)).collect()
    }

    /// These nodes, and all to which `next` leads from them.
    fn reached(&self, mut nodes: Vec<usize>, next: impl Fn(&Node) -> &Vec<usize>) -> Vec<usize> {
        let mut seen: FxHashSet<usize> = nodes.iter().copied().collect();
        let mut done = 0;
        while let Some(&node) = nodes.get(done) {
            nodes.extend(next(&self.nodes[node]).iter().filter(|&&other| seen.insert(other)));
            done += 1;
        }
        nodes
    }
}

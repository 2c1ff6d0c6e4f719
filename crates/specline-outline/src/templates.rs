//! The outline of a GDMO template.

use itertools::Itertools;
use specline_asn1::TypeId;
use specline_gdmo::{
    Action, Attribute, AttributeGroup, Behaviour, Class, ClassMember, ContainedObjects, Field, Head, Id, Model,
    NameBinding, Notification, Package, Parameter, Template,
};
use specline_source::{Diagnostic, Outcome};

use crate::{Fullness, Outline, short_class, types};

/// How many lines of a behaviour a short outline shows.
const MOST_PROSE_LINES: usize = 6;

/// A kind of GDMO template that has an outline.
pub trait HasOutline: Template {
    /// The nodes for all that the template says, except its label, registration and behaviour.
    fn parts(model: &Model, id: Id<Self>, fullness: Fullness) -> Vec<Outline>;
}

/// The outline of a template. The outline of a class includes everything that it inherits.
pub fn outline<T: HasOutline>(model: &Model, id: Id<T>, fullness: Fullness) -> Outline {
    let head = model[id].head();
    let registration = match &head.registration {
        Ok(oid) => oid.as_ref().map(|oid| format!(" {oid}")).unwrap_or_default(),
        Err(cause) => format!(", {}", broken(cause)),
    };
    let detail = format!("{}{registration}, at {}", T::KIND, head.label);
    let children = T::parts(model, id, fullness).into_iter().chain(behaviours(model, head, fullness)).collect();
    Outline { children, ..Outline::new(head.name(), detail) }
}

/// A node with this label and these children, or `None` if there are no children.
pub(crate) fn section(label: &str, children: impl IntoIterator<Item = Outline>) -> Option<Outline> {
    let children = children.into_iter().collect_vec();
    (!children.is_empty()).then(|| Outline { children, ..Outline::new(label, "") })
}

fn broken(cause: &Diagnostic) -> String {
    format!("broken: {} ({})", cause.message, cause.span)
}

fn behaviours(model: &Model, head: &Head, fullness: Fullness) -> Vec<Outline> {
    let shown = |text: String| match text.match_indices('\n').nth(MOST_PROSE_LINES - 1) {
        Some((end, _)) if fullness == Fullness::Short => format!("{} …", &text[..end]),
        _ => text,
    };
    head.behaviours.iter().map(|&id| Outline::new("behaviour", shown(model[id].text()))).collect()
}

/// Lists the errors that kept some parts of a class or package from being resolved.
fn gaps(gaps: &[Diagnostic]) -> Option<Outline> {
    section("not listed, because", gaps.iter().map(|gap| Outline::new(&gap.message, gap.span.to_string())))
}

fn syntax(model: &Model, label: &str, syntax: Outcome<Option<TypeId>>, fullness: Fullness) -> Option<Outline> {
    match syntax {
        Ok(ty) => ty.map(|ty| types::outline_within(model, label, ty, fullness, types::MOST_NODES_IN_TEMPLATE)),
        Err(cause) => Some(Outline::new(label, broken(&cause))),
    }
}

fn type_name(model: &Model, syntax: &Outcome<Option<TypeId>>) -> Option<String> {
    match syntax {
        Ok(ty) => ty.map(|ty| model.schema.type_name(ty).to_owned()),
        Err(cause) => Some(broken(cause)),
    }
}

fn name_of<T: Template>(model: &Model, id: &Outcome<Id<T>>, and_subclasses: bool) -> String {
    let subclasses = if and_subclasses { " or a subclass" } else { "" };
    id.as_ref().map_or_else(broken, |&id| format!("{}{subclasses}", model.reference(id)))
}

/// An attribute as a class or package has it: its access, type, default and initial values, and value sets.
pub(crate) fn field(model: &Model, field: &Field, fullness: Fullness) -> Outline {
    let attribute = &model[field.attribute];
    let syntax = field.syntax.as_ref().and(attribute.syntax.as_ref());
    let mut detail = field.access.to_string();
    if field.is_conditional {
        detail += ", conditional";
    }
    detail += &format!("; {}", syntax.map_or_else(broken, |&ty| types::summary(model, ty, fullness)));
    for (word, value) in [("default", &field.default), ("initially", &field.initial)] {
        if let (Ok(&ty), Some(value)) = (syntax, value) {
            detail += &format!("; {word} {}", model.value_to_string(ty, value));
        }
    }
    for (word, subsets) in [("permitted", &field.permitted), ("required", &field.required)] {
        for &subset in subsets.iter().unique() {
            detail += &format!("\n{word} {}", types::summary(model, subset, fullness));
        }
    }
    Outline::new(attribute.head.name(), detail)
}

fn action(model: &Model, id: Id<Action>) -> Outline {
    let Action { head, information, reply, .. } = &model[id];
    let takes = type_name(model, information).map(|name| format!("takes {name}"));
    let replies = type_name(model, reply).map(|name| format!("replies {name}"));
    Outline::new(head.name(), takes.into_iter().chain(replies).join(", "))
}

fn notification(model: &Model, id: Id<Notification>) -> Outline {
    Outline::new(model[id].head.name(), type_name(model, &model[id].information).unwrap_or_default())
}

/// The actions or notifications of a class. Those that only a conditional package brings are marked.
fn offered<T>(model: &Model, offers: &[ClassMember<T>], node: fn(&Model, Id<T>) -> Outline) -> Vec<Outline> {
    let marked = |offer: &ClassMember<T>| {
        let node = node(model, offer.id);
        let words = [&*node.detail, if offer.is_conditional { "conditional" } else { "" }];
        Outline::new(&node.label, words.into_iter().filter(|words| !words.is_empty()).join("; "))
    };
    offers.iter().map(marked).collect()
}

/// The superclasses of a class, as a tree. If a class appears twice, its own superclasses are shown only the first
/// time.
fn lineage(model: &Model, class: Id<Class>, opened: &mut Vec<Id<Class>>) -> Vec<Outline> {
    if opened.contains(&class) {
        return vec![];
    }
    opened.push(class);
    let node = |&parent: &Id<Class>| {
        let head = &model[parent].head;
        Outline { children: lineage(model, parent, opened), ..Outline::new(head.name(), model[head.document].title()) }
    };
    model[class].superclasses.iter().map(node).collect()
}

fn lifecycle(binding: &NameBinding) -> &'static str {
    match (binding.allows_create, binding.allows_delete) {
        (true, true) => "a manager may create and delete it",
        (true, false) => "a manager may create it",
        (false, true) => "a manager may delete it",
        (false, false) => "only the element creates and deletes it",
    }
}

impl HasOutline for Class {
    fn parts(model: &Model, id: Id<Self>, fullness: Fullness) -> Vec<Outline> {
        if fullness == Fullness::Short {
            return short_class::parts(model, id);
        }
        let class = &model[id];
        let packages = class.packages.iter().map(|used| {
            let head = &model[used.package].head;
            let from = (used.from != id).then(|| format!("from {}", model[used.from].head.name()));
            let condition = used.condition_text().map(|text| format!("present if {text}"));
            let detail = from.into_iter().chain(condition).join("; ");
            Outline { children: behaviours(model, head, fullness), ..Outline::new(head.name(), detail) }
        });
        let naming = model.bindings_of(id).map(|binding| {
            let superior = name_of(model, &binding.superior, binding.superior_subclasses);
            let attribute = name_of(model, &binding.attribute, false);
            Outline::new(binding.head.name(), format!("under {superior}, by {attribute}; {}", lifecycle(binding)))
        });
        let sections = [
            section("derived from", lineage(model, id, &mut vec![])),
            section("attributes", class.fields.iter().map(|own| field(model, own, fullness))),
            section("actions", offered(model, &class.actions, action)),
            section("notifications", offered(model, &class.notifications, notification)),
            section("naming", naming),
            section("packages", packages),
            gaps(&class.gaps),
        ];
        sections.into_iter().flatten().collect()
    }
}

/// Lists the classes for which `has_it` is true, by the labels that a plan would use.
fn classes(model: &Model, has_it: impl Fn(&Class) -> bool) -> Option<Outline> {
    let labels =
        model.all::<Class>().filter(|(_, class)| has_it(class)).map(|(id, _)| model.reference(id)).collect_vec();
    (!labels.is_empty())
        .then(|| Outline::new("in the classes", specline_source::listing(labels, "and").replace('`', "")))
}

impl HasOutline for Package {
    fn parts(model: &Model, id: Id<Self>, fullness: Fullness) -> Vec<Outline> {
        let package = &model[id];
        let sections = [
            section("attributes", package.fields.iter().map(|own| field(model, own, fullness))),
            section("actions", package.actions.iter().map(|&id| action(model, id))),
            section("notifications", package.notifications.iter().map(|&id| notification(model, id))),
            classes(model, |class| class.packages.iter().any(|used| used.package == id)),
            gaps(&package.gaps),
        ];
        sections.into_iter().flatten().collect()
    }
}

impl HasOutline for Attribute {
    fn parts(model: &Model, id: Id<Self>, fullness: Fullness) -> Vec<Outline> {
        let owners = classes(model, |class| class.field(id).is_some());
        let rules = model[id].matches_for.iter().map(|rule| rule.keyword()).join(", ");
        let matching = (!rules.is_empty()).then(|| Outline::new("matches for", rules));
        [syntax(model, "syntax", model[id].syntax.clone().map(Some), fullness), matching, owners]
            .into_iter()
            .flatten()
            .collect()
    }
}

impl HasOutline for Action {
    fn parts(model: &Model, id: Id<Self>, fullness: Fullness) -> Vec<Outline> {
        let parts = [
            model[id].is_confirmed.then(|| Outline::new("mode", "confirmed")),
            syntax(model, "information", model[id].information.clone(), fullness),
            syntax(model, "reply", model[id].reply.clone(), fullness),
            classes(model, |class| class.actions.iter().any(|offer| offer.id == id)),
        ];
        parts.into_iter().flatten().collect()
    }
}

impl HasOutline for Notification {
    fn parts(model: &Model, id: Id<Self>, fullness: Fullness) -> Vec<Outline> {
        let filtered =
            model[id].attribute_ids.iter().map(|(part, attribute)| Outline::new(&**part, model.reference(*attribute)));
        let parts = [
            syntax(model, "information", model[id].information.clone(), fullness),
            syntax(model, "reply", model[id].reply.clone(), fullness),
            section("attributes for filters", filtered),
            classes(model, |class| class.notifications.iter().any(|offer| offer.id == id)),
        ];
        parts.into_iter().flatten().collect()
    }
}

impl HasOutline for AttributeGroup {
    fn parts(model: &Model, id: Id<Self>, _: Fullness) -> Vec<Outline> {
        model[id].elements.iter().map(|&element| Outline::new(model.reference(element), "")).collect()
    }
}

impl HasOutline for Parameter {
    fn parts(model: &Model, id: Id<Self>, fullness: Fullness) -> Vec<Outline> {
        let context = Outline::new("context", model[id].context.keyword());
        syntax(model, "syntax", model[id].syntax.clone().map(Some), fullness).into_iter().chain([context]).collect()
    }
}

impl HasOutline for NameBinding {
    fn parts(model: &Model, id: Id<Self>, _: Fullness) -> Vec<Outline> {
        let binding = &model[id];
        let contained = match binding.contained {
            ContainedObjects::Unstated => "",
            ContainedObjects::PreventDeletion => ", only if it contains nothing",
            ContainedObjects::AreDeleted => ", with all that it contains",
        };
        let modifiers =
            [(binding.names_automatically, "automatic naming"), (binding.takes_reference, "a reference object")];
        let modifiers = modifiers.iter().filter(|(is_given, _)| *is_given).map(|(_, text)| text).join(", ");
        let mut parts = vec![
            Outline::new("names", name_of(model, &binding.subordinate, binding.subordinate_subclasses)),
            Outline::new("under", name_of(model, &binding.superior, binding.superior_subclasses)),
            Outline::new("by", name_of(model, &binding.attribute, false)),
            Outline::new("life", format!("{}{contained}", lifecycle(binding))),
        ];
        if !modifiers.is_empty() {
            parts.push(Outline::new("CREATE may use", modifiers));
        }
        parts
    }
}

impl HasOutline for Behaviour {
    fn parts(model: &Model, id: Id<Self>, _: Fullness) -> Vec<Outline> {
        vec![Outline::new("text", model[id].text())]
    }
}

//! The short outline of a class, which fits on about one screen.

use itertools::Itertools;
use specline_gdmo::{Class, ClassMember, Field, Id, Model, Template};

use crate::templates::{field, section};
use crate::{Fullness, Outline};

/// How many characters a node's label and detail take in one line.
const LINE_WIDTH: usize = 100;
/// How many lines a list of names may take.
const MOST_LIST_LINES: usize = 4;
/// With more attributes than this, they are listed by name and do not get a line each.
const MOST_ATTRIBUTE_LINES: usize = 26;

pub(crate) fn parts(model: &Model, id: Id<Class>) -> Vec<Outline> {
    let class = &model[id];
    let superiors = model.bindings_of(id).filter_map(|binding| {
        let attribute = model[*binding.attribute.as_ref().ok()?].head.name();
        Some(format!("{} by {attribute}", model[*binding.superior.as_ref().ok()?].head.name()))
    });
    let conditional = class.packages.iter().filter(|used| used.condition.is_some()).count();
    let packages = format!("{} mandatory, {conditional} conditional", class.packages.len() - conditional);
    let gap = class.gaps.first().map(|gap| Outline::new("incomplete", format!("{} ({})", gap.message, gap.span)));
    let sections = [
        list("derived from", class.ancestors.iter().map(|&ancestor| model[ancestor].head.name().to_owned())),
        section("attributes", attributes(model, class)),
        members(model, "actions", &class.actions, false),
        members(model, "conditional actions", &class.actions, true),
        members(model, "notifications", &class.notifications, false),
        members(model, "conditional notifications", &class.notifications, true),
        match model.name_pattern(id) {
            Some(pattern) => Some(Outline::new("named", pattern)),
            None => list("named under", superiors.unique()),
        },
        Some(Outline::new("packages", packages)),
        gap,
    ];
    sections.into_iter().flatten().collect()
}

fn attributes(model: &Model, class: &Class) -> Vec<Outline> {
    let name = |own: &&Field| model[own.attribute].head.name().to_owned();
    // Every class has the attributes of `top`, so they share a line.
    let top = class.ancestors.iter().map(|&id| &model[id]).find(|ancestor| ancestor.head.name() == "top");
    let is_common = |own: &&Field| top.is_some_and(|top| top.field(own.attribute).is_some());
    let (common, own): (Vec<_>, Vec<_>) = class.fields.iter().partition(is_common);
    let lines = if own.len() <= MOST_ATTRIBUTE_LINES {
        own.iter().map(|own| in_one_line(field(model, own, Fullness::Short))).collect_vec()
    } else {
        let kind = |own: &&Field| format!("{}{}", own.access, if own.is_conditional { ", conditional" } else { "" });
        let of_kind = |label: String| list(&label, own.iter().filter(|own| kind(own) == label).map(name));
        own.iter().map(kind).unique().filter_map(of_kind).collect()
    };
    lines.into_iter().chain(list("from top", common.iter().map(name))).collect()
}

fn members<T: Template>(model: &Model, label: &str, all: &[ClassMember<T>], is_conditional: bool) -> Option<Outline> {
    let wanted = all.iter().filter(|member| member.is_conditional == is_conditional);
    list(label, wanted.map(|member| model[member.id].head().name().to_owned()))
}

fn in_one_line(node: Outline) -> Outline {
    let detail = node.detail.replace('\n', "; ");
    match detail.char_indices().nth(LINE_WIDTH.saturating_sub(node.label.len()).max(LINE_WIDTH / 2)) {
        Some((end, _)) => Outline::new(node.label, format!("{}…", &detail[..end])),
        None => Outline::new(node.label, detail),
    }
}

/// A node that lists these names in a few lines, or `None` if there are no names.
fn list(label: &str, names: impl Iterator<Item = String>) -> Option<Outline> {
    let names = names.collect_vec();
    let mut text = names.first()?.clone();
    let mut width = label.len() + text.len();
    let mut lines = 1;
    for (index, name) in names.iter().enumerate().skip(1) {
        if width + name.len() <= LINE_WIDTH {
            text += ", ";
        } else if lines < MOST_LIST_LINES {
            text += ",\n";
            lines += 1;
            width = 0;
        } else {
            text += &format!(" and {} more", names.len() - index);
            break;
        }
        text += name;
        width += name.len() + 2;
    }
    Some(Outline::new(label, text))
}

//! Finds the nodes of a type that a selector matches.

use std::collections::{BTreeSet, VecDeque};

use itertools::Itertools;
use rustc_hash::FxHashSet;
use specline_asn1::{Component, Kind, Name, Presence, ResolvedSelector, Schema, TypeId, short_row_name};
use specline_asn1::{is_position, path_text, position_number, position_segment};
use specline_source::{Diagnostic, Outcome, Span, Topic, listing, matching};

use crate::notation::{Selector, suggest_upper_case};

/// A node of a type that a selector means.
#[derive(Clone, Copy, Debug)]
pub struct SelectedNode {
    /// Its type.
    pub ty: TypeId,
    /// Whether a value may lack it: it is an alternative, or an optional component.
    pub is_optional: bool,
}

/// All that a selector means in a type.
#[derive(Clone, Debug)]
pub struct Selection {
    /// The selector as the model spells it.
    pub resolved: ResolvedSelector,
    /// The matching nodes, one for each place in the definitions. Empty if only the inside of an open type could match.
    pub matches: Vec<SelectedNode>,
}

/// Finds what `selector` means in values of `root`. The line's own name, `root_name`, may stand for the root.
pub fn matches_in_type(schema: &Schema, root: TypeId, root_name: &str, selector: &Selector) -> Outcome<Selection> {
    let segments = &selector.segments;
    let anchored = &(selector.anchored || segments.first().is_some_and(|first| is_position(first.text())));
    if let Some(wrong) = segments.iter().find(|own| is_position(own.text()) && position_number(own.text()) < Some(1)) {
        let error = Diagnostic::error(Topic::Value, wrong, format!("a list has no position {}", wrong.text()));
        return Err(error.hint("the first element is [1]"));
    }
    let reachable = reachable(schema, root).collect_vec();
    let starts = if *anchored { std::slice::from_ref(&root) } else { &reachable[..] };
    let mut found = starts.iter().flat_map(|&start| follow(schema, start, &names(segments))).collect_vec();
    let mut written = (*anchored, &segments[..]);
    if found.is_empty() && !anchored && segments[0].text().eq_ignore_ascii_case(root_name) {
        written = (true, &segments[1..]);
        found = follow(schema, root, &names(written.1));
    }
    for (index, segment) in written.1.iter().enumerate().filter(|(_, segment)| !is_position(segment.text())) {
        found = matching(segment.text(), found, |(spelling, _)| &spelling[index]);
    }
    let spellings = found.iter().map(|(spelling, _)| spelling).unique().collect_vec();
    let segments = match spellings[..] {
        [only] => only.clone(),
        [] if is_within_open_type(schema, &reachable, selector) => names(segments),
        [] => {
            let starts = if written.0 { std::slice::from_ref(&root) } else { starts };
            let error = has_no_positions(schema, starts, written.1);
            return Err(error.unwrap_or_else(|| matches_nothing(schema, root, &reachable, selector)));
        }
        _ => {
            let spellings = spellings.iter().map(|&spelling| path_text(spelling)).collect_vec();
            let message = format!("`{selector}` could be {}", listing(&spellings, "or"));
            let mut error = Diagnostic::error(Topic::Ambiguous, &selector.span, message);
            if let (Some(first), Some(last)) = (written.1.first(), written.1.last()) {
                error = spellings.iter().fold(error, |error, spelling| error.fix(&first.to(last), spelling));
            }
            return Err(error.hint("write it in the model's letter case"));
        }
    };
    Ok(Selection {
        resolved: ResolvedSelector { anchored: written.0, rows: rows_meant(schema, &reachable, &segments), segments },
        matches: found.into_iter().map(|(_, found)| found).collect(),
    })
}

/// Each segment that means rows of object sets, with each such row. See [`ResolvedSelector::rows`].
fn rows_meant(schema: &Schema, reachable: &[TypeId], segments: &[Name]) -> Vec<(Name, Name)> {
    let mut rows = BTreeSet::new();
    for kind in reachable.iter().map(|&ty| schema.kind(ty)) {
        for member in kind.members() {
            for (row, _) in schema.named_rows(kind, member) {
                let names = [member.name.clone(), short_row_name(row), row.clone()];
                rows.extend(names.into_iter().filter(|name| segments.contains(name)).map(|name| (name, row.clone())));
            }
        }
    }
    rows.into_iter().collect()
}

/// What a selector can name directly inside a record or a choice: its members, and the rows that they stand for.
fn nodes_in<'s>(schema: &'s Schema, kind: &'s Kind) -> impl Iterator<Item = (Name, SelectedNode)> + 's {
    kind.members().iter().flat_map(move |member| {
        let is_optional =
            matches!(kind, Kind::Choice(_)) || member.presence == Presence::Optional || member.is_mandatory_addition();
        let rows = schema.named_rows(kind, member).flat_map(|(row, ty)| {
            let node = SelectedNode { ty: ty.unwrap_or(member.ty), is_optional: true };
            [(short_row_name(row), node), (row.clone(), node)]
        });
        std::iter::once((member.name.clone(), SelectedNode { ty: member.ty, is_optional })).chain(rows)
    })
}

/// The type inside any lists, and inside any strings that contain a value.
fn unlisted(schema: &Schema, ty: TypeId) -> TypeId {
    schema.levels(ty).last().unwrap_or(ty)
}

/// The types that can occur in a value of `root`, beginning with `root`. Of types with the same structure, only one is
/// given.
fn reachable(schema: &Schema, root: TypeId) -> impl Iterator<Item = TypeId> {
    let mut seen = FxHashSet::default();
    let mut queue = VecDeque::from([root]);
    std::iter::from_fn(move || {
        let mut waiting = std::iter::from_fn(|| queue.pop_front()).map(|ty| unlisted(schema, ty));
        let ty = waiting.find(|&ty| seen.insert(schema[ty].shape))?;
        queue.extend(schema.kind(ty).members().iter().map(|member| member.ty).chain(schema.column_types(ty)));
        Some(ty)
    })
}

/// Whether a value of `ty` can hold, at any depth, a component or alternative whose name `is_wanted`.
pub fn may_hold(schema: &Schema, ty: TypeId, is_wanted: impl Fn(&Name) -> bool) -> bool {
    reachable(schema, ty).any(|ty| nodes_in(schema, schema.kind(ty)).any(|(name, _)| is_wanted(&name)))
}

/// Whether these segments lead to some node, from a value of `ty`.
pub fn leads_to_node(schema: &Schema, ty: TypeId, segments: &[Name]) -> bool {
    !follow(schema, ty, segments).is_empty()
}

/// Whether `(EVERY name ...)` is about a node of this type. The name is the type's own, or a built-in type's keyword.
pub fn is_of_type(schema: &Schema, ty: TypeId, name: &str) -> bool {
    schema.type_name(ty) == name || schema.kind(ty).keyword() == name
}

/// The types of all the nodes that a value of `root` can hold, beginning with `root`.
pub fn node_types(schema: &Schema, root: TypeId) -> impl Iterator<Item = TypeId> {
    let inner = reachable(schema, root)
        .flat_map(|ty| schema.kind(ty).members().iter().map(|member| member.ty).chain(schema.column_types(ty)));
    std::iter::once(root).chain(inner).flat_map(|ty| schema.levels(ty)).unique()
}

/// The segments as written, but with each position in its one spelling.
fn names(segments: &[Span]) -> Vec<Name> {
    let name = |text: &str| if is_position(text) { position_segment(position_number(text)) } else { text.into() };
    segments.iter().map(|segment| name(segment.text())).collect()
}

fn follow(schema: &Schema, start: TypeId, segments: &[Name]) -> Vec<(Vec<Name>, SelectedNode)> {
    let mut found = vec![(vec![], SelectedNode { ty: start, is_optional: false })];
    for segment in segments {
        let step = |(spelling, from): &(Vec<Name>, SelectedNode)| {
            if is_position(segment) {
                let lists = std::iter::once(from.ty).chain(schema.column_types(from.ty));
                let elements = lists.filter_map(|list| schema.positioned_element(outermost_list(schema, list)));
                let spelling = [spelling, std::slice::from_ref(segment)].concat();
                return elements.map(|ty| (spelling.clone(), SelectedNode { ty, is_optional: false })).collect_vec();
            }
            let from = unlisted(schema, from.ty);
            let holders =
                std::iter::once(from).chain(schema.column_types(from)).map(|ty| schema.kind(unlisted(schema, ty)));
            let nodes = holders.flat_map(|kind| nodes_in(schema, kind));
            let named = nodes.filter(|(name, _)| name.eq_ignore_ascii_case(segment));
            named.map(|(name, node)| (spelling.iter().cloned().chain([name]).collect_vec(), node)).collect_vec()
        };
        found = found
            .iter()
            .flat_map(step)
            .unique_by(|(spelling, found)| (spelling.clone(), found.ty, found.is_optional))
            .take(10_000)
            .collect();
    }
    found
}

/// The type itself, or the list that it contains if it is a string with `CONTAINING`.
fn outermost_list(schema: &Schema, ty: TypeId) -> TypeId {
    schema.levels(ty).find(|&level| schema.kind(level).element().is_some()).unwrap_or(ty)
}

/// The error for segments that lead to some nodes, and then name a position which none of those has.
fn has_no_positions(schema: &Schema, starts: &[TypeId], segments: &[Span]) -> Option<Diagnostic> {
    let reached = |count| starts.iter().find_map(|&start| follow(schema, start, &names(&segments[..count])).pop());
    let good = (1..=segments.len()).take_while(|&count| reached(count).is_some()).count();
    let wrong = segments.get(good).filter(|wrong| is_position(wrong.text()))?;
    let why = match schema.kind(outermost_list(schema, reached(good)?.1.ty)) {
        Kind::List { is_set: true, .. } => "is a SET OF, whose members have no order",
        Kind::List { .. } => "holds information elements, which are called by their names",
        _ => "is not a list",
    };
    let subject = if good == 0 { "the value".into() } else { format!("`{}`", path_text(names(&segments[..good]))) };
    Some(Diagnostic::error(Topic::Meaning, wrong, format!("{subject} {why}, so it has no position {}", wrong.text())))
}

/// Whether the selector leads into an open type. What is inside is known only once its identifier has a value.
fn is_within_open_type(schema: &Schema, reachable: &[TypeId], selector: &Selector) -> bool {
    let is_open = |member: &&Component| matches!(schema.kind(unlisted(schema, member.ty)), Kind::Open);
    let mut open = reachable.iter().flat_map(|&ty| schema.kind(ty).members()).filter(is_open);
    open.any(|member| selector.segments.iter().rev().skip(1).any(|segment| segment.text() == &*member.name))
}

fn matches_nothing(schema: &Schema, root: TypeId, reachable: &[TypeId], selector: &Selector) -> Diagnostic {
    // If the type's definition is broken, the selector may name something in the broken part.
    if let [root, ..] = reachable
        && let Some(cause) = schema.fault(*root)
    {
        return cause.clone();
    }
    let starts = if selector.anchored { std::slice::from_ref(&root) } else { reachable };
    let reached = |count: usize| {
        starts.iter().flat_map(|&start| follow(schema, start, &names(&selector.segments[..count]))).collect_vec()
    };
    let good = (1..selector.segments.len()).take_while(|&count| !reached(count).is_empty()).count();
    let wrong = &selector.segments[good];
    let holders = reached(good).into_iter().map(|(_, found)| unlisted(schema, found.ty)).collect_vec();
    if let Some(cause) = holders.iter().find_map(|&ty| schema.fault(ty)).filter(|_| good > 0) {
        return cause.clone();
    }
    let nodes = holders.iter().flat_map(|&ty| nodes_in(schema, schema.kind(ty))).collect_vec();
    let is_wanted = |name: &&str| !name.starts_with("id-") || wrong.text().starts_with("id-");
    let names = nodes.iter().map(|(name, _)| &**name).filter(is_wanted).unique().collect_vec();
    let message = format!("`{selector}` matches nothing in {}", schema.type_name(reachable[0]));
    let error = Diagnostic::error(Topic::Undefined, wrong, message).suggest(wrong.text(), names.iter().copied());
    let mut error = suggest_upper_case(error, wrong);
    let is_of_that_type = |node: &SelectedNode| schema.type_name(node.ty) == wrong.text();
    if let Some((name, _)) = nodes.iter().find(|(name, node)| is_of_that_type(node) && is_wanted(&&**name)) {
        error = error.hint(format!("`{}` is a type; a node of that type is called `{name}`", wrong.text()));
    }
    if let Some((left, right)) = wrong.text().split_once('-')
        && names.contains(&left)
    {
        let difference = format!("{left} - {right}");
        error = error.hint(format!("to subtract, write `{difference}`")).fix(wrong, difference);
    }
    match (names.is_empty(), good) {
        (true, 0) => error.hint("the value has no parts: write its set alone in the brackets, with no selector"),
        (true, _) => error.hint(format!("`{}` has no parts", selector.segments[good - 1].text())),
        (false, 0) => error.hint(format!("the names there are {}", listing(names, "and"))),
        (false, _) => error.hint(format!("`{}` holds {}", selector.segments[good - 1].text(), listing(names, "and"))),
    }
}

//! Finds the nodes of a type that a selector matches.

use std::collections::{BTreeSet, VecDeque};

use itertools::Itertools;
use rustc_hash::FxHashSet;
use specline_asn1::{Component, Kind, Name, Presence, ResolvedSelector, Schema, TypeId, short_row_name};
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
    let Selector { anchored, segments, .. } = selector;
    let reachable = reachable(schema, root).collect_vec();
    let starts = if *anchored { std::slice::from_ref(&root) } else { &reachable[..] };
    let mut found = starts.iter().flat_map(|&start| follow(schema, start, segments)).collect_vec();
    let mut written = (*anchored, &segments[..]);
    if found.is_empty() && !anchored && segments[0].text().eq_ignore_ascii_case(root_name) {
        written = (true, &segments[1..]);
        found = follow(schema, root, written.1);
    }
    for (index, segment) in written.1.iter().enumerate() {
        found = matching(segment.text(), found, |(spelling, _)| &spelling[index]);
    }
    let spellings = found.iter().map(|(spelling, _)| spelling).unique().collect_vec();
    let segments = match spellings[..] {
        [only] => only.clone(),
        [] if is_within_open_type(schema, &reachable, selector) => {
            segments.iter().map(|segment| segment.text().into()).collect()
        }
        [] => return Err(matches_nothing(schema, &reachable, selector)),
        _ => {
            let spellings = spellings.iter().map(|spelling| spelling.join(".")).collect_vec();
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

fn follow(schema: &Schema, start: TypeId, segments: &[Span]) -> Vec<(Vec<Name>, SelectedNode)> {
    let mut found = vec![(vec![], SelectedNode { ty: start, is_optional: false })];
    for segment in segments {
        let step = |(spelling, from): &(Vec<Name>, SelectedNode)| {
            let from = unlisted(schema, from.ty);
            let holders =
                std::iter::once(from).chain(schema.column_types(from)).map(|ty| schema.kind(unlisted(schema, ty)));
            let nodes = holders.flat_map(|kind| nodes_in(schema, kind));
            let named = nodes.filter(|(name, _)| name.eq_ignore_ascii_case(segment.text()));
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

/// Whether the selector leads into an open type. What is inside is known only once its identifier has a value.
fn is_within_open_type(schema: &Schema, reachable: &[TypeId], selector: &Selector) -> bool {
    let is_open = |member: &&Component| matches!(schema.kind(unlisted(schema, member.ty)), Kind::Open);
    let mut open = reachable.iter().flat_map(|&ty| schema.kind(ty).members()).filter(is_open);
    open.any(|member| selector.segments.iter().rev().skip(1).any(|segment| segment.text() == &*member.name))
}

fn matches_nothing(schema: &Schema, reachable: &[TypeId], selector: &Selector) -> Diagnostic {
    // If the type's definition is broken, the selector may name something in the broken part.
    if let [root, ..] = reachable
        && let Some(cause) = schema.fault(*root)
    {
        return cause.clone();
    }
    let starts = if selector.anchored { &reachable[..1] } else { reachable };
    let reached = |count: usize| {
        starts.iter().flat_map(|&start| follow(schema, start, &selector.segments[..count])).collect_vec()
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

//! Finds the clauses that apply to a node, and reports the clauses that applied to none.

use std::cmp::Reverse;
use std::mem::discriminant;
use std::ops::Index;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use specline_asn1::{Kind, Name, ResolvedSelector, ShapeId, TypeId};
use specline_case::notation::{Aspect, Clause};
use specline_case::{Form, LineScope, Reference, Selection, ValueSet, matches_in_type, may_hold};
use specline_source::{Diagnostic, Outcome, Phrase, Topic};

pub(super) struct Clauses<'c> {
    scope: LineScope<'c>,
    written: &'c [Clause],
    selections: Vec<Selection>,
    /// The indices of the clauses, grouped by the last segment of their selectors. In each group the longest selector
    /// is first.
    by_ending: FxHashMap<Option<Name>, Vec<usize>>,
    /// The clauses that matched a node whose values another clause had already decided.
    pub overridden: FxHashSet<usize>,
    may_hold_named: FxHashMap<ShapeId, bool>,
}

impl<'c> Clauses<'c> {
    pub(super) fn new(scope: LineScope<'c>, root: TypeId, form: &Form, written: &'c [Clause]) -> Outcome<Self> {
        let mut selections: Vec<Selection> = vec![];
        let mut by_ending: FxHashMap<Option<Name>, Vec<usize>> = FxHashMap::default();
        for (index, clause) in written.iter().enumerate() {
            let selection =
                matches_in_type(&scope.model.schema, root, form.operation.name(scope.model), &clause.selector)?;
            let rivals = by_ending.get(&selection.resolved.segments.last().cloned()).map_or(&[][..], Vec::as_slice);
            let is_same = |&&other: &&usize| {
                selections[other].resolved == selection.resolved
                    && discriminant(&written[other].aspect) == discriminant(&clause.aspect)
            };
            if let Some(&first) = rivals.iter().find(is_same) {
                let message = format!("{} given twice for the same selector", aspect_name(&clause.aspect));
                let error = Diagnostic::error(Topic::Meaning, &clause.inside.span(), message);
                return Err(error
                    .related(&written[first].inside.span(), "first given here")
                    .hint("keep one; `|` joins two sets"));
            }
            can_act(scope, clause, &selection)?;
            let endings = selection.resolved.endings().cloned().map(Some).pad_using(1, |_| None).unique().collect_vec();
            selections.push(selection);
            for ending in endings {
                let rivals = by_ending.entry(ending).or_default();
                rivals.push(index);
                // Of two selectors of one length, `eNBname` is more exact than `value`, which means many rows.
                let rank = |selector: &ResolvedSelector| (Reverse(selector.length()), selector.rows.len());
                rivals.sort_by_key(|&index| rank(&selections[index].resolved));
            }
        }
        Ok(Self {
            scope,
            written,
            selections,
            by_ending,
            overridden: FxHashSet::default(),
            may_hold_named: FxHashMap::default(),
        })
    }

    /// The indices of the clauses that match the node at `path`. The first one wins.
    pub(super) fn at(&self, path: &[Name], is_wanted: impl Fn(&Aspect) -> bool) -> Vec<usize> {
        let candidates = if self.written.is_empty() { None } else { self.by_ending.get(&path.last().cloned()) };
        let speaks =
            |&index: &usize| is_wanted(&self.written[index].aspect) && self.selections[index].resolved.matches(path);
        candidates.into_iter().flatten().copied().filter(speaks).collect()
    }

    /// The selector of the clause with this index.
    pub(super) fn selector(&self, index: usize) -> &ResolvedSelector {
        &self.selections[index].resolved
    }

    /// Whether any clause says `PRESENT` or `ABSENT`.
    pub(super) fn has_presence(&self) -> bool {
        self.written.iter().any(|clause| matches!(clause.aspect, Aspect::Presence(_)))
    }

    /// Whether a selector begins with this name.
    pub(super) fn begin_with(&self, name: &Name) -> bool {
        self.selections.iter().any(|selection| selection.resolved.segments.first() == Some(name))
    }

    /// Whether a clause could match a component of this name and type, or something inside it.
    pub(super) fn may_name(&mut self, name: &Name, ty: TypeId) -> bool {
        let schema = &self.scope.model.schema;
        let by_ending = &self.by_ending;
        let is_named = |name: &Name| by_ending.contains_key(&Some(name.clone()));
        is_named(name)
            || *self
                .may_hold_named
                .entry(schema[ty].shape)
                .or_insert_with(|| !by_ending.is_empty() && may_hold(schema, ty, is_named))
    }

    /// A warning for each clause that is not among the `applied` ones. Fails if such a clause is about an open type and
    /// fits none of its syntaxes.
    pub(super) fn unused(&self, applied: &[usize]) -> Outcome<Vec<Diagnostic>> {
        let applied: FxHashSet<usize> = applied.iter().copied().collect();
        let warn = |index: usize| {
            let span = self.written[index].inside.span();
            let schema = &self.scope.model.schema;
            let is_open = |found: &specline_case::SelectedNode| {
                schema.levels(found.ty).any(|ty| matches!(schema.kind(ty), Kind::Open))
            };
            match (self.overridden.contains(&index), self.selections[index].matches.iter().all(is_open)) {
                (true, _) => Ok(Diagnostic::warning(
                    Topic::Meaning,
                    &span,
                    "this clause is always overridden by a longer selector",
                )),
                (_, true) => Err(Diagnostic::error(
                    Topic::Meaning,
                    &span,
                    "this clause fits no syntax that the open type's identifier gives it",
                )
                .hint("give the identifier with a clause of its own, or write `Type : value`")),
                _ => Ok(Diagnostic::warning(
                    Topic::Meaning,
                    &span,
                    "this clause has no effect: it lies in a part that is left out or whose value is fixed",
                )),
            }
        };
        (0..self.written.len()).filter(|index| !applied.contains(index)).map(warn).collect()
    }
}

impl Index<usize> for Clauses<'_> {
    type Output = Clause;

    fn index(&self, index: usize) -> &Clause {
        &self.written[index]
    }
}

fn aspect_name(aspect: &Aspect) -> &'static str {
    match aspect {
        Aspect::Values(_) => "values are",
        Aspect::Size(_) => "a size is",
        Aspect::Limits(_) => "limits are",
        Aspect::Presence(_) => "presence is",
    }
}

pub(super) fn has_size(kind: &Kind) -> bool {
    matches!(kind, Kind::List { .. } | Kind::Octets | Kind::Bits(_))
        || matches!(kind, Kind::Text(text) if text.stand_in().is_none())
}

/// Fails unless the clause can act on some node that its selector matches.
fn can_act(scope: LineScope<'_>, clause: &Clause, selection: &Selection) -> Outcome<()> {
    let schema = &scope.model.schema;
    let selector = &clause.selector;
    let types = selection.matches.iter().flat_map(|found| schema.levels(found.ty)).unique().collect_vec();
    if types.is_empty()
        || types.iter().any(|&ty| matches!(schema.kind(ty), Kind::Open))
            && !matches!(clause.aspect, Aspect::Presence(_))
    {
        return Ok(());
    }
    let subject = if selector.segments.is_empty() { "the whole value".to_owned() } else { format!("`{selector}`") };
    let error = |message: String| Diagnostic::error(Topic::Meaning, &clause.inside.span(), message);
    let any_has_size = types.iter().any(|&ty| has_size(schema.kind(ty)));
    match &clause.aspect {
        Aspect::Presence(_) if selection.matches.iter().any(|found| found.is_optional) => Ok(()),
        Aspect::Presence(_) => {
            let hint = "they act on alternatives and on OPTIONAL components; a DEFAULT one is left out by giving it \
                        its default value";
            Err(error(format!("{subject} is always there, so PRESENT and ABSENT cannot act on it")).hint(hint))
        }
        Aspect::Size(_) if any_has_size => Ok(()),
        Aspect::Size(_) => {
            let cause = types.iter().find_map(|&ty| schema.fault(ty)).cloned();
            Err(cause.unwrap_or_else(|| error(format!("{subject} is neither a list nor a string, so it has no SIZE"))))
        }
        Aspect::Limits(set) if set.input().is("SIZE") && any_has_size => Ok(()),
        Aspect::Values(set) | Aspect::Limits(set) => match Reference::whole(scope, set).transpose()? {
            Some(reference) if reference.fits_any(schema, &types) => Ok(()),
            Some(reference) => {
                let source = reference.types.first().map_or("no value", |&source| schema.type_name(source));
                let name = &reference.part;
                let target = schema.type_name(types[0]);
                Err(error(format!("`{name}` is {source}, but {subject} is {target}")))
            }
            None => reads_as_any(scope, set, &types),
        },
    }
}

/// Fails unless `set` can be read as values of at least one of these types.
fn reads_as_any(scope: LineScope<'_>, set: &Phrase, types: &[TypeId]) -> Outcome<()> {
    let failures: Option<Vec<_>> = types.iter().map(|&ty| ValueSet::read(scope, ty, set).err()).collect();
    // Report the attempt that got furthest, since that type was probably meant.
    let reach = |failure: &Diagnostic| (!set.span().contains(&failure.span), failure.span.range().start);
    failures.into_iter().flatten().max_by_key(reach).map_or(Ok(()), Err)
}

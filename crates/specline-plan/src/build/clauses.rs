//! Finds the clauses that apply to a node, and reports the clauses that applied to none.

use std::cmp::Reverse;
use std::mem::discriminant;
use std::ops::Index;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use specline_asn1::{Kind, Name, ResolvedSelector, Schema, ShapeId, TypeId, is_position};
use specline_case::notation::{Aspect, Clause};
use specline_case::{
    Form, LineScope, Reference, SelectedNode, Selection, ValueSet, is_of_type, leads_to_node, matches_in_type,
    may_hold, node_types,
};
use specline_source::{Diagnostic, Outcome, Phrase, Topic};

pub(super) struct Clauses<'c> {
    scope: LineScope<'c>,
    /// The clauses with selectors, and after them the clauses by type.
    written: Vec<&'c Clause>,
    /// What each clause with a selector means.
    selections: Vec<Selection>,
    has_positions: bool,
    /// The indices of the clauses, grouped by the last segment of their selectors. In each group the longest selector
    /// is first.
    by_ending: FxHashMap<Option<Name>, Vec<usize>>,
    /// The clauses that matched a node whose values another clause had already decided.
    pub overridden: FxHashSet<usize>,
    may_hold_named: FxHashMap<ShapeId, bool>,
}

impl<'c> Clauses<'c> {
    pub(super) fn new(
        scope: LineScope<'c>,
        root: TypeId,
        form: &Form,
        written: &'c [Clause],
        by_type: &'c [Clause],
    ) -> Outcome<Self> {
        let mut selections: Vec<Selection> = vec![];
        let mut by_ending: FxHashMap<Option<Name>, Vec<usize>> = FxHashMap::default();
        for (index, clause) in written.iter().enumerate() {
            let selection =
                matches_in_type(&scope.model.schema, root, form.operation.name(scope.model), &clause.selector)?;
            let rivals = by_ending.get(&selection.resolved.last_name().cloned()).map_or(&[][..], Vec::as_slice);
            let is_same = |&&other: &&usize| {
                selections[other].resolved == selection.resolved
                    && discriminant(&written[other].aspect) == discriminant(&clause.aspect)
            };
            if let Some(&first) = rivals.iter().find(is_same) {
                return Err(given_twice(&written[first], clause));
            }
            can_act(scope, clause, &selection)?;
            let endings = selection.resolved.endings().cloned().map(Some).pad_using(1, |_| None).unique().collect_vec();
            selections.push(selection);
            for ending in endings {
                let rivals = by_ending.entry(ending).or_default();
                rivals.push(index);
                // Of two selectors of one length, `eNBname` is more exact than `value`, which means many rows.
                let rank = |selector: &ResolvedSelector| (Reverse(selector.precedence()), selector.rows.len());
                rivals.sort_by_key(|&index| rank(&selections[index].resolved));
            }
        }
        for (index, clause) in by_type.iter().enumerate() {
            check_type_clause(scope, root, clause, &by_type[..index])?;
        }
        Ok(Self {
            scope,
            written: written.iter().chain(by_type).collect(),
            has_positions: selections.iter().any(|selection| selection.resolved.has_positions()),
            selections,
            by_ending,
            overridden: FxHashSet::default(),
            may_hold_named: FxHashMap::default(),
        })
    }

    /// The indices of the clauses that match the node at `path`. The first one wins.
    pub(super) fn at(&self, path: &[Name], is_wanted: impl Fn(&Aspect) -> bool) -> Vec<usize> {
        let last_name = || path.iter().rfind(|segment| !is_position(segment)).cloned();
        let candidates = if self.written.is_empty() { None } else { self.by_ending.get(&last_name()) };
        let speaks =
            |&index: &usize| is_wanted(&self.written[index].aspect) && self.selections[index].resolved.matches(path);
        candidates.into_iter().flatten().copied().filter(speaks).collect()
    }

    /// The selector of the clause with this index.
    pub(super) fn selector(&self, index: usize) -> &ResolvedSelector {
        &self.selections[index].resolved
    }

    /// The indices of the clauses by type that match a node of type `ty`. The first one wins: a type's own name comes
    /// before that of a built-in type.
    pub(super) fn of_type(&self, ty: TypeId, is_wanted: impl Fn(&Aspect) -> bool) -> Vec<usize> {
        let schema = &self.scope.model.schema;
        let speaks =
            |&index: &usize| is_wanted(&self.written[index].aspect) && is_of_type(schema, ty, &self.type_name(index));
        let matching = (self.selections.len()..self.written.len()).filter(speaks);
        matching.sorted_by_key(|&index| self.type_name(index) != schema.type_name(ty)).collect()
    }

    pub(super) fn is_by_type(&self, index: usize) -> bool {
        index >= self.selections.len()
    }

    /// The type that a clause by type names.
    pub(super) fn type_name(&self, index: usize) -> String {
        type_name(self.written[index])
    }

    /// Whether a clause by type matches something inside a value of `ty`.
    pub(super) fn have_type_inside(&self, ty: TypeId) -> bool {
        let by_type = &self.written[self.selections.len()..];
        by_type.iter().any(|clause| types_meant(&self.scope.model.schema, ty, clause).iter().any(|&inner| inner != ty))
    }

    /// Whether any selector names a position in a list. Paths then have positions too.
    pub(super) fn has_positions(&self) -> bool {
        self.has_positions
    }

    /// Whether a clause names the element at the end of `path` by its position.
    pub(super) fn names_element(&self, index: usize, path: &[Name]) -> bool {
        self.selections[index].resolved.matches_element(path)
    }

    /// The ascending positions that clauses name in the list at `path`, each with the index of its clause.
    pub(super) fn positions_in(&self, path: &[Name], list: TypeId) -> Vec<(usize, usize)> {
        let schema = &self.scope.model.schema;
        let mut positions = vec![];
        for (index, selection) in self.selections.iter().enumerate().filter(|_| self.has_positions) {
            // The inside of an open type is not known before its identifier is.
            let is_unknown = selection.matches.is_empty() && schema.positioned_element(list).is_some();
            let named = selection.resolved.positions_in(path);
            let named = named.filter(|(_, rest)| is_unknown || leads_to_node(schema, list, rest));
            positions.extend(named.map(|(position, _)| (position, index)));
        }
        positions.sort_unstable();
        positions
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
            let is_open =
                |found: &SelectedNode| schema.levels(found.ty).any(|ty| matches!(schema.kind(ty), Kind::Open));
            let is_about_open = self.selections.get(index).is_some_and(|own| own.matches.iter().all(is_open));
            match (self.overridden.contains(&index), is_about_open) {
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
        self.written[index]
    }
}

/// The type that a clause by type names.
fn type_name(clause: &Clause) -> String {
    clause.selector.span.text().split_whitespace().join(" ")
}

/// The types of the nodes in values of `root` that a clause by type is about.
pub(crate) fn types_meant(schema: &Schema, root: TypeId, clause: &Clause) -> Vec<TypeId> {
    let name = type_name(clause);
    node_types(schema, root).filter(|&ty| is_of_type(schema, ty, &name)).collect()
}

/// Fails unless a clause by type can act on some node, and says something that no `earlier` one does.
fn check_type_clause(scope: LineScope<'_>, root: TypeId, clause: &Clause, earlier: &[Clause]) -> Outcome<()> {
    let schema = &scope.model.schema;
    let name = type_name(clause);
    let is_same =
        |other: &&Clause| type_name(other) == name && discriminant(&other.aspect) == discriminant(&clause.aspect);
    if let Some(first) = earlier.iter().find(is_same) {
        return Err(given_twice(first, clause));
    }
    if matches!(clause.aspect, Aspect::Presence(_)) {
        let message = "PRESENT and ABSENT act on a component or an alternative, and not on a type";
        return Err(Diagnostic::error(Topic::Meaning, &clause.inside.span(), message).hint("write its name instead"));
    }
    let types = types_meant(schema, root, clause);
    if types.is_empty() {
        let message = format!("{} holds nothing of type {name}", schema.type_name(root));
        let known = node_types(schema, root).map(|ty| schema.type_name(ty));
        return Err(Diagnostic::error(Topic::Undefined, &clause.selector.span, message).suggest(&name, known));
    }
    if let Aspect::Values(set) = &clause.aspect
        && Reference::whole(scope, set).is_none()
    {
        return reads_as_any(scope, set, &types);
    }
    let matches = types.into_iter().map(|ty| SelectedNode { ty, is_optional: false }).collect();
    can_act(scope, clause, &Selection { resolved: ResolvedSelector::new(false, vec![]), matches })
}

fn given_twice(first: &Clause, second: &Clause) -> Diagnostic {
    let message = format!("{} given twice for the same selector", aspect_name(&second.aspect));
    Diagnostic::error(Topic::Meaning, &second.inside.span(), message)
        .related(&first.inside.span(), "first given here")
        .hint("keep one; `|` joins two sets")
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

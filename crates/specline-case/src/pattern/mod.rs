//! Patterns: clauses that are used to test a value. `EXPECT` uses them, and so do the simulator's faults.

mod matcher;

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use specline_asn1::{Deferred, Earlier, Extent, Kind, ResolvedSelector, TypeId, Value, path_text};
use specline_gdmo::Model;
use specline_source::{Diagnostic, Outcome, Phrase, Topic};

pub use self::matcher::Mismatch;
use crate::notation::{Aspect, Clause};
use crate::{LineScope, Reference, SetTerm, ValueSet, matches_in_type};

/// A value matches a pattern if it meets every criterion. Nodes that no criterion names may have any value. In a list,
/// one matching element is enough.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    /// One for each clause.
    pub criteria: Vec<Criterion>,
}

/// One clause of a [`Pattern`].
#[derive(Clone, Debug)]
pub struct Criterion {
    /// The nodes that it is about.
    pub selector: ResolvedSelector,
    /// What it demands of them.
    pub demand: Demand,
    /// What stands between its brackets.
    text: String,
}

/// What a [`Criterion`] demands of a node.
#[derive(Clone, Debug)]
pub enum Demand {
    /// The node is present.
    Present,
    /// The node is absent, in every element of a list.
    Absent,
    /// The node's size is in this set of integers.
    Size(ValueSet),
    /// The node's value is in a set.
    Values(Sets),
    /// The node has this value of this type.
    Value(TypeId, Value),
    /// The node has the value that an earlier line sent or received.
    Earlier(Reference),
}

/// A clause's set, for each type of node that its selector means. Value notation cannot be read without a type.
#[derive(Clone, Debug)]
pub struct Sets {
    by_type: Vec<(TypeId, Option<ValueSet>)>,
    /// The set as written. It is read later for the inside of an open type, whose syntax is known only when a value
    /// arrives.
    written: Phrase,
}

impl Sets {
    /// The set at a node of type `ty`. None if the clause is not a set of such values.
    pub fn at(&self, model: &Model, ty: TypeId) -> Option<Cow<'_, ValueSet>> {
        match self.by_type.iter().find(|(own, _)| *own == ty) {
            Some((_, set)) => set.as_ref().map(Cow::Borrowed),
            None => ValueSet::read(LineScope { model, earlier: &[] }, ty, &self.written).ok().map(Cow::Owned),
        }
    }

    /// The single values in it, for any type.
    pub(crate) fn values(&self) -> impl Iterator<Item = &Value> {
        let terms = self.by_type.iter().flat_map(|(_, set)| set).flat_map(|set| &set.terms);
        terms.filter_map(|(term, _)| if let SetTerm::Value(value) = term { Some(value) } else { None })
    }
}

impl Pattern {
    /// Checks that `clauses` make sense for values of `root`, which `root_name` may stand for.
    pub fn new(scope: LineScope<'_>, root: TypeId, root_name: &str, clauses: &[Clause]) -> Outcome<Self> {
        let criteria = clauses.iter().map(|clause| Criterion::read(scope, root, root_name, clause));
        Ok(Self { criteria: criteria.try_collect()? })
    }

    /// Whether it has no criterion, and so matches anything.
    pub fn is_empty(&self) -> bool {
        self.criteria.is_empty()
    }

    /// The pattern's references to earlier lines.
    pub fn references(&self) -> Vec<&Arc<Earlier>> {
        fn within<'v>(value: &'v Value, found: &mut Vec<&'v Arc<Earlier>>) {
            match value {
                Value::Deferred(Deferred::Earlier(reference)) => found.push(reference),
                _ => {
                    for (_, part) in value.parts() {
                        within(part, found);
                    }
                }
            }
        }
        let mut found = vec![];
        for criterion in &self.criteria {
            match &criterion.demand {
                Demand::Earlier(reference) => found.push(&reference.part),
                Demand::Values(sets) => {
                    for value in sets.values() {
                        within(value, &mut found);
                    }
                }
                Demand::Present | Demand::Absent | Demand::Size(_) | Demand::Value(..) => {}
            }
        }
        found
    }
}

/// Its clauses, each with a space before it.
impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.criteria.iter().try_for_each(|criterion| write!(f, " ({})", criterion.text))
    }
}

impl Criterion {
    /// The criterion that the node at `selector` has `value`. `spelling` is the shortest selector that means only that
    /// node.
    pub fn equal_to(model: &Model, selector: ResolvedSelector, spelling: &str, ty: TypeId, value: Value) -> Self {
        let text = format!("{spelling} {}", model.value_to_string(ty, &value)).trim_start().into();
        Self { selector, demand: Demand::Value(ty, value), text }
    }

    /// The criterion that the nodes at `selector` are present.
    pub fn present(selector: ResolvedSelector) -> Self {
        Self { text: format!("{} PRESENT", path_text(&selector.segments)), selector, demand: Demand::Present }
    }

    /// Whether this criterion overrides `other` at a node that both match. The longest selector wins separately for
    /// values, `SIZE` and presence. So `(route.legs PRESENT)` does not cancel `(legs SIZE 2)`.
    pub fn overrides(&self, other: &Self) -> bool {
        let is_same_aspect = match (&self.demand, &other.demand) {
            (Demand::Present | Demand::Absent, Demand::Present | Demand::Absent) => true,
            (Demand::Size(_), Demand::Size(_)) => true,
            (own, other) => own.is_about_values() && other.is_about_values(),
        };
        is_same_aspect && self.selector.precedence() > other.selector.precedence()
    }

    fn read(scope: LineScope<'_>, root: TypeId, root_name: &str, clause: &Clause) -> Outcome<Self> {
        let schema = &scope.model.schema;
        let selection = matches_in_type(schema, root, root_name, &clause.selector)?;
        // A clause may be about a list or about its elements.
        let types = selection.matches.iter().flat_map(|found| schema.levels(found.ty)).unique().collect_vec();
        let may_be_anything = types.is_empty() || types.iter().any(|&ty| matches!(schema.kind(ty), Kind::Open));
        let unfit = |message: &str| Diagnostic::error(Topic::Meaning, &clause.inside.span(), message);
        let demand = match &clause.aspect {
            Aspect::Presence(true) => Demand::Present,
            Aspect::Presence(false) => Demand::Absent,
            Aspect::Limits(_) => return Err(unfit("`LIMITS` narrows what is sent, and has no meaning here")),
            Aspect::Size(sizes) => {
                let integer = schema.built_in("INTEGER").ok_or_else(|| unfit("the model has no INTEGER"))?;
                let sized = selection.matches.iter().map(|found| schema.sizes(found.ty, Extent::Known));
                let permitted = sized.dedup().exactly_one().unwrap_or_default();
                if permitted.greatest().is_none() && ValueSet::has_lone(sizes, "MAX")
                    || permitted.is_empty() && ValueSet::has_lone(sizes, "MIN")
                {
                    return Err(unfit("the type does not say which size that is; write a number"));
                }
                Demand::Size(ValueSet::read_sizes(scope, integer, sizes, &permitted)?)
            }
            Aspect::Values(written) => match Reference::whole(scope, written).transpose()? {
                Some(reference) if may_be_anything || reference.fits_any(schema, &types) => Demand::Earlier(reference),
                Some(_) => return Err(unfit("the earlier value is not of this node's type")),
                None => {
                    let sets = types.iter().map(|&ty| ValueSet::read(scope, ty, written)).collect_vec();
                    if let Some(Err(problem)) =
                        sets.first().filter(|_| !may_be_anything && sets.iter().all(Result::is_err))
                    {
                        return Err(problem.clone());
                    }
                    let by_type = types.into_iter().zip(sets.into_iter().map(Result::ok)).collect();
                    Demand::Values(Sets { by_type, written: written.clone() })
                }
            },
        };
        Ok(Self { selector: selection.resolved, demand, text: clause.inside.to_string() })
    }
}

impl Demand {
    fn is_about_values(&self) -> bool {
        matches!(self, Self::Values(_) | Self::Value(..) | Self::Earlier(_))
    }
}

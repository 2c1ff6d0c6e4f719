//! Clauses as a test of a value: what `EXPECT` looks for, and what a fault waits for.

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use specline_asn1::{Kind, Name, Open, TypeId, Value};
use specline_gdmo::Model;

use specline_source::{Diagnostic, Outcome, Topic};

use crate::notation::{Aspect, Clause};
use crate::{Form, History, LineScope, Reference, Resolved, ValueSet, fit, matches_in_type, typed_parts};

/// Clauses that a value matches if each holds. Nodes that none names match anything; of a list, one element must match.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    clauses: Vec<(Clause, Resolved)>,
    earlier: Vec<Arc<Form>>,
}

/// Why a value does not match.
#[derive(Clone, Debug)]
pub struct Mismatch {
    /// The clause that does not hold.
    pub clause: String,
    /// What stands there instead.
    pub found: String,
    /// Whether no other element of a list can make up for it.
    is_final: bool,
}

const NOTHING: &str = "nothing there";

impl Mismatch {
    /// Whether the value merely lacks the node that the clause is about.
    pub fn is_absence(&self) -> bool {
        self.found == NOTHING
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "expected ({}), found {}", self.clause, self.found)
    }
}

impl Pattern {
    /// Checks that `clauses` make sense for values of `root`, which `root_name` may stand for.
    pub fn new(scope: LineScope<'_>, root: TypeId, root_name: &str, clauses: &[Clause]) -> Outcome<Self> {
        let schema = &scope.model.schema;
        let resolve = |clause: &Clause| {
            let selection = matches_in_type(schema, root, root_name, &clause.selector)?;
            let mut verdicts = selection.matches.iter().map(|found| check(scope, clause, found.ty)).peekable();
            match verdicts.peek().cloned() {
                Some(Err(problem)) if !verdicts.any(|verdict| verdict.is_ok()) => Err(problem),
                _ => Ok((clause.clone(), selection.resolved)),
            }
        };
        Ok(Self { clauses: clauses.iter().map(resolve).collect::<Outcome<_>>()?, earlier: scope.earlier.to_vec() })
    }

    /// Whether it has no clause, and so matches anything.
    pub fn is_empty(&self) -> bool {
        self.clauses.is_empty()
    }

    /// Whether a canonical value matches. `history` is what the earlier triggers of the case sent and got.
    pub fn test(&self, model: &Model, ty: TypeId, value: &Value, history: &[History]) -> Result<(), Mismatch> {
        let scope = LineScope { model, earlier: &self.earlier };
        let met = Matcher { clauses: &self.clauses, scope, history }.node(ty, value, &mut vec![], &[])?;
        let is_due =
            |index: usize| !matches!(self.clauses[index].0.aspect, Aspect::Presence(false)) && !met.contains(&index);
        (0..self.clauses.len()).find(|&index| is_due(index)).map_or(Ok(()), |index| {
            Err(Mismatch { clause: self.clauses[index].0.inside.to_string(), found: NOTHING.into(), is_final: false })
        })
    }
}

/// Whether a clause could apply at a node of type `ty`, or to the elements of that.
fn check(scope: LineScope<'_>, clause: &Clause, ty: TypeId) -> Outcome<()> {
    let schema = &scope.model.schema;
    let levels = schema.levels(ty).collect_vec();
    let fails = |message: &str| Err(Diagnostic::error(Topic::Meaning, &clause.inside.span(), message));
    match &clause.aspect {
        Aspect::Presence(_) => Ok(()),
        Aspect::Limits(_) => fails("`LIMITS` narrows what is sent, and has no meaning here"),
        Aspect::Size(sizes) => {
            schema.built_in("INTEGER").map_or(Ok(()), |integer| ValueSet::read(scope, integer, sizes).map(drop))
        }
        Aspect::Values(_) if levels.iter().any(|&ty| matches!(schema.kind(ty), Kind::Open)) => Ok(()),
        Aspect::Values(set) => match Reference::whole(scope, set).transpose()? {
            Some(reference) if reference.fits_any(schema, &levels) => Ok(()),
            Some(_) => fails("the earlier value is not of this node's type"),
            None => {
                levels.iter().map(|&ty| ValueSet::read(scope, ty, set).map(drop)).reduce(Result::or).unwrap_or(Ok(()))
            }
        },
    }
}

struct Matcher<'m> {
    clauses: &'m [(Clause, Resolved)],
    scope: LineScope<'m>,
    history: &'m [History],
}

impl Matcher<'_> {
    /// The clauses that were met at or under this node. Those in `settled` were met by a list that it is in.
    fn node(&self, ty: TypeId, value: &Value, path: &mut Vec<Name>, settled: &[usize]) -> Result<Vec<usize>, Mismatch> {
        let (model, mut met) = (self.scope.model, vec![]);
        let here = (0..self.clauses.len())
            .filter(|index| self.clauses[*index].1.matches(path) && !settled.contains(index))
            .collect_vec();
        for &index in &here {
            let (clause, selector) = &self.clauses[index];
            let same_aspect =
                |other: &Clause| std::mem::discriminant(&other.aspect) == std::mem::discriminant(&clause.aspect);
            let is_overridden = here.iter().any(|&other| {
                same_aspect(&self.clauses[other].0) && self.clauses[other].1.length() > selector.length()
            });
            match if is_overridden { Some(true) } else { self.holds(clause, ty, value) } {
                Some(true) => met.push(index),
                Some(false) => {
                    let is_final = matches!(clause.aspect, Aspect::Presence(false));
                    return Err(Mismatch {
                        clause: clause.inside.to_string(),
                        found: model.value_to_string(ty, value),
                        is_final,
                    });
                }
                None => {}
            }
        }
        let settled = [settled, &met].concat();
        let results = typed_parts(&model.schema, ty, value).map(|(name, part_type, part)| {
            path.extend(name.cloned());
            let result = self.node(part_type, part, path, if name.is_some() { &[] } else { &settled });
            path.truncate(path.len() - usize::from(name.is_some()));
            result
        });
        let (matched, mut failed): (Vec<Vec<usize>>, Vec<Mismatch>) = results.partition_result();
        failed.sort_by_key(|mismatch| !mismatch.is_final);
        let is_list = matches!(value, Value::List(_));
        let inner =
            if is_list { matched.into_iter().max_by_key(Vec::len).unwrap_or_default() } else { matched.concat() };
        match failed.into_iter().next() {
            Some(mismatch) if !is_list || mismatch.is_final || inner.is_empty() => Err(mismatch),
            _ => Ok([met, inner].concat()),
        }
    }

    /// None if the clause is not about this node but about what is inside it.
    fn holds(&self, clause: &Clause, ty: TypeId, value: &Value) -> Option<bool> {
        let model = self.scope.model;
        let has_inside = matches!(value, Value::List(_) | Value::Open(Open::Typed(..)));
        let verdict = match &clause.aspect {
            Aspect::Presence(present) => return Some(*present),
            Aspect::Size(sizes) | Aspect::Limits(sizes) => {
                let integer = model.schema.built_in("INTEGER")?;
                value.size().and_then(|size| {
                    Some(ValueSet::read(self.scope, integer, sizes).ok()?.contains(
                        model,
                        integer,
                        &Value::integer(size),
                    ))
                })
            }
            Aspect::Values(set) => match Reference::whole(self.scope, set) {
                Some(reference) => {
                    let values = reference.ok()?.values(model, self.scope.earlier, self.history);
                    let fitted = values
                        .into_iter()
                        .filter_map(|(source, value)| Some(value.clone().within(&fit(&model.schema, ty, source)?)));
                    fitted.map(|earlier| crate::Term::Value(earlier).contains(model, ty, value)).max()
                }
                None => ValueSet::read(self.scope, ty, set).ok().map(|set| set.contains(model, ty, value)),
            },
        };
        verdict.or((!has_inside).then_some(false))
    }
}

//! Goes through the objects, and applies every check to each.

use std::hash::{BuildHasher, Hash, Hasher};

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use specline_asn1::Oid;
use specline_element::{CmipError, InventoryObject, Refusal};
use specline_gdmo::{DefinitionLookup, Model, ObjectName, Rdn, x721};

use crate::findings::{Findings, ProblemId};
use crate::identity::{ClassClaim, Identity, value_of};
use crate::naming::{NamingCheck, NamingFit, Position, check_naming_value};
use crate::packages::{Contents, PackageFit};
use crate::tables::{self, Cohort, ResultCounts};
use crate::values::ValueProblem;
use crate::{ConformanceResult, ConformanceStatement, ConformanceTopic, StatementHeading};

/// What was read from an element, or from its inventory.
#[derive(Default)]
pub struct ElementReading<'r> {
    /// The objects, in any order.
    pub objects: &'r [InventoryObject],
    /// The objects for which the element refused the GET, or some attributes of it.
    pub refused: &'r [(ObjectName, Refusal)],
    /// Whatever else was not read: the object that it concerns, and a sentence that says what it is.
    pub unread: &'r [(&'r ObjectName, &'r str)],
    /// Whether the objects are an element's answers, and do not come from a file.
    pub is_live: bool,
}

/// Checks what was read against the model.
pub fn conform(model: &Model, reading: &ElementReading<'_>, heading: StatementHeading) -> ConformanceStatement {
    let lookup = DefinitionLookup { model };
    let mut findings = Findings::default();
    let mut claims = IndexMap::<_, _, FxBuildHasher>::default();
    let mut identity_indexes = Vec::with_capacity(reading.objects.len());
    for object in reading.objects {
        let entry = claims.entry(ClassClaim::of(object));
        identity_indexes.push(entry.index());
        entry.or_insert_with_key(|claim| claim.judge(&lookup, &mut findings));
    }
    let identities = claims.values().collect_vec();
    let mut checker = Checker {
        lookup: &lookup,
        reading,
        identities: &identities,
        identity_indexes: &identity_indexes,
        by_name: reading.objects.iter().enumerate().rev().map(|(index, object)| (&object.name.0[..], index)).collect(),
        refused_attributes: FxHashMap::default(),
        unread: FxHashMap::default(),
        findings,
        cohorts: IndexMap::default(),
        namings: FxHashMap::default(),
        unknown_classes: IndexMap::default(),
        tops: vec![],
        counts: ResultCounts::default(),
        values: 0,
    };
    checker.note_unread();
    for index in 0..reading.objects.len() {
        checker.check_object(index);
    }
    checker.finish(heading)
}

struct Checker<'c, 'm, 'r> {
    lookup: &'c DefinitionLookup<'m>,
    reading: &'c ElementReading<'r>,
    identities: &'c [&'c Identity<'m>],
    /// For each object, the index of its identity.
    identity_indexes: &'c [usize],
    /// The index of the first object of each name.
    by_name: FxHashMap<&'r [Rdn], usize>,
    /// By the index of the object, the attributes that a list error names.
    refused_attributes: FxHashMap<usize, &'r [(Oid, CmipError)]>,
    /// By the index of the object, what else was not read of it or under it.
    unread: FxHashMap<usize, Vec<ProblemId>>,
    findings: Findings<'r>,
    /// The groups of like objects. Each has a cohort for each edition of its class.
    cohorts: IndexMap<CohortKey<'r>, Vec<Cohort<'c, 'm, 'r>>, FxBuildHasher>,
    namings: FxHashMap<NamingKey<'r>, NamingFit<'m>>,
    unknown_classes: IndexMap<&'c Oid, ResultCounts, FxBuildHasher>,
    /// The objects above which nothing was read.
    tops: Vec<&'r ObjectName>,
    counts: ResultCounts,
    values: u64,
}

/// The index of an identity, a position, a naming attribute, and the value of `nameBinding`.
type NamingKey<'r> = (usize, Position, Option<&'r Oid>, Option<&'r [u8]>);

/// Objects with the same key differ only in their names and values.
struct CohortKey<'r> {
    identity: usize,
    contents: Contents<'r>,
}

impl<'r> Checker<'_, '_, 'r> {
    /// Notes each refusal and omission for the object that it concerns. One about any other object is recorded at once.
    fn note_unread(&mut self) {
        let mut unread = self.reading.unread.iter().map(|&(name, why)| (name, why.to_owned())).collect_vec();
        for (name, refusal) in self.reading.refused {
            match self.by_name.get(&name.0[..]) {
                Some(&index) if refusal.error == CmipError::GetListError && !refusal.attributes.is_empty() => {
                    self.refused_attributes.insert(index, &refusal.attributes);
                }
                _ => unread.push((name, format!("a GET of it, or of what it contains, was refused with {refusal}"))),
            }
        }
        for (name, message) in unread {
            let problem = self.findings.doubt(ConformanceTopic::Reading, message);
            match self.by_name.get(&name.0[..]) {
                Some(&index) => self.unread.entry(index).or_default().push(problem),
                None => self.findings.record(problem, name, None, ""),
            }
        }
    }

    fn check_object(&mut self, index: usize) {
        let object = &self.reading.objects[index];
        let identity = self.identities[self.identity_indexes[index]];
        let mut problems = identity.problems.clone();
        problems.extend(self.unread.remove(&index).into_iter().flatten());
        if self.by_name.len() < self.reading.objects.len() && self.by_name[&object.name.0[..]] != index {
            problems.push(self.findings.gap(ConformanceTopic::Naming, "another object has the same name".into()));
        }
        let position = self.position(&object.name);
        if matches!(position, Position::Top { .. }) {
            self.tops.push(&object.name);
        }
        let result = if identity.editions.is_empty() {
            let result = record(&mut self.findings, object, problems.into_iter().map(|problem| (problem, "")));
            self.unknown_classes.entry(&identity.actual).or_default().add(result, 1);
            result
        } else {
            self.check_known_object(index, position, problems)
        };
        self.counts.add(result, 1);
    }

    /// Checks an object whose class is known, and records all its problems. `problems` has those found so far.
    fn check_known_object(
        &mut self,
        index: usize,
        position: Position,
        mut problems: Vec<ProblemId>,
    ) -> ConformanceResult {
        let Self { lookup, identities, findings, .. } = self;
        let object = &self.reading.objects[index];
        let identity_index = self.identity_indexes[index];
        let identity = identities[identity_index];

        let stated = value_of(object, x721::NAME_BINDING);
        let key = (identity_index, position, object.name.0.last().map(|rdn| &rdn.attribute), stated);
        let naming = self.namings.entry(key).or_insert_with(|| {
            NamingCheck { lookup, identities, identity, position, name: &object.name, stated }.judge(findings)
        });
        problems.extend(&naming.problems);
        let naming_value = check_naming_value(lookup, object, findings);

        let refused = self.refused_attributes.get(&index).copied().unwrap_or_default();
        let contents = Contents { attributes: &object.attributes, refused, packages: value_of(object, x721::PACKAGES) };
        let cohorts = self.cohorts.entry(CohortKey { identity: identity_index, contents }).or_insert_with_key(|key| {
            let fit = |&class| PackageFit::new(lookup, identity, class, &key.contents, self.reading.is_live, findings);
            identity.editions.iter().map(fit).map(|fit| Cohort::new(identity, fit)).collect()
        });
        // It is enough that one edition of the class allows the object.
        let judged = cohorts.iter_mut().map(|cohort| {
            let wrong_values = judge_values(lookup, &mut cohort.fit, object, findings);
            (cohort, wrong_values)
        });
        let best = judged.min_by_key(|(cohort, wrong_values)| {
            let own = || cohort.fit.problems.iter().chain(wrong_values.iter().map(|(_, (problem, _))| problem));
            (own().filter(|problem| problem.is_gap).count(), own().count())
        });
        let Some((cohort, wrong_values)) = best else { return ConformanceResult::NotJudged };

        let shared = problems.iter().chain(&cohort.fit.problems).map(|&problem| (problem, ""));
        let particular = wrong_values.iter().map(|(_, problem)| problem).chain(&naming_value);
        let result = record(findings, object, shared.chain(particular.map(|(problem, detail)| (*problem, &**detail))));
        cohort.add(result, naming.binding, wrong_values.iter().map(|(field, (problem, _))| (*field, *problem)));
        self.values +=
            cohort.defined_values - wrong_values.iter().filter(|(_, (problem, _))| !problem.is_gap).count() as u64;
        result
    }

    fn position(&self, name: &ObjectName) -> Position {
        let Some((_, above)) = name.0.split_last() else { return Position::Top { has_prefix: false } };
        if let Some(&superior) = self.by_name.get(above) {
            Position::Under(self.identity_indexes[superior])
        } else if (0..above.len()).any(|length| self.by_name.contains_key(&above[..length])) {
            Position::UnderHole
        } else {
            Position::Top { has_prefix: !above.is_empty() }
        }
    }

    fn finish(self, heading: StatementHeading) -> ConformanceStatement {
        let model = self.lookup.model;
        let findings = self.findings.finish(model);
        let has_gap = findings.iter().any(|finding| finding.result == ConformanceResult::Gap);
        let cohorts = self.cohorts.values().flatten().filter(|cohort| cohort.counts.objects > 0).collect_vec();
        ConformanceStatement {
            heading,
            result: ConformanceResult::of(has_gap, !findings.is_empty() || self.counts.objects == 0),
            objects: self.counts.objects,
            objects_with_gaps: self.counts.gaps,
            objects_not_judged: self.counts.not_judged,
            values: self.values,
            limits: tables::limits(model, &self.tops, &cohorts, self.reading.is_live),
            findings,
            classes: tables::classes(model, &cohorts, self.unknown_classes),
            classes_without_objects: tables::classes_without_objects(model, &cohorts),
        }
    }
}

/// The problems of an object's values, each with the index of its attribute in the class.
fn judge_values<'r>(
    lookup: &DefinitionLookup<'_>,
    fit: &mut PackageFit<'r>,
    object: &'r InventoryObject,
    findings: &mut Findings<'_>,
) -> Vec<(Option<usize>, ValueProblem)> {
    let mut problems = vec![];
    for (index, held) in object.attributes.iter().enumerate() {
        // This puts the checks in the object's order, which the next object will most likely have too.
        if let Some(offset) = fit.values[index..].iter().position(|(attribute, _)| **attribute == held.attribute) {
            fit.values.swap(index, index + offset);
        }
        let (_, check) = &mut fit.values[index];
        if let Some(problem) = check.judge(lookup, &held.value, findings) {
            problems.push((check.field, problem));
        }
    }
    problems
}

/// Records an object's problems, each with its particulars. Returns the object's result.
fn record<'r, 'd>(
    findings: &mut Findings<'r>,
    object: &'r InventoryObject,
    problems: impl Iterator<Item = (ProblemId, &'d str)>,
) -> ConformanceResult {
    let mut result = ConformanceResult::Conforms;
    for (problem, detail) in problems {
        findings.record(problem, &object.name, Some(&object.class), detail);
        result = result.max(ConformanceResult::of(problem.is_gap, true));
    }
    result
}

impl CohortKey<'_> {
    fn attributes(&self) -> impl Iterator<Item = &Oid> {
        self.contents.attributes.iter().map(|held| &held.attribute)
    }
}

/// The order of the attributes does not count, because an element may give each object's in another.
impl PartialEq for CohortKey<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.identity == other.identity
            && self.contents.packages == other.contents.packages
            && self.contents.refused == other.contents.refused
            && (self.attributes().eq(other.attributes()) || self.attributes().sorted().eq(other.attributes().sorted()))
    }
}

impl Eq for CohortKey<'_> {}

impl Hash for CohortKey<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let attributes =
            self.attributes().map(|attribute| FxBuildHasher.hash_one(attribute)).fold(0, u64::wrapping_add);
        (self.identity, self.contents.packages, self.contents.refused, attributes).hash(state);
    }
}

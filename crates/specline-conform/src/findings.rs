//! Groups what is wrong with the objects, and what could not be judged. Objects with one fault share one finding.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use serde::Serialize;
use specline_asn1::Oid;
use specline_gdmo::{Class, Model, ObjectName};

use crate::ConformanceResult;

/// How many of a finding's objects are named.
const MOST_EXAMPLES: usize = 5;
/// How many characters of an object's name, or of what is wrong with its value, are kept.
const LONGEST_TEXT: usize = 400;

/// One gap, or one thing that could not be judged, with all the objects that have it.
#[derive(Debug, Serialize)]
pub struct ConformanceFinding {
    /// Whether it is a gap, or was not judged.
    pub result: ConformanceResult,
    /// What it is about.
    pub topic: ConformanceTopic,
    /// What is wrong with each of the objects.
    pub message: String,
    /// How many objects have it.
    pub objects: u64,
    /// The classes of those objects, where they are known.
    pub classes: Vec<FindingClass>,
    /// The first few of those objects.
    pub examples: Vec<FindingExample>,
}

/// What a finding is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ConformanceTopic {
    /// The object's class.
    Class,
    /// Its name and its name binding.
    Naming,
    /// One of its packages.
    Package,
    /// An attribute that it should not give.
    Attribute,
    /// A value.
    Value,
    /// A broken definition.
    Definition,
    /// Something that was not read.
    Reading,
}

/// How many objects of one class have a finding.
#[derive(Debug, Serialize)]
pub struct FindingClass {
    /// The class's label, or its identifier if the definitions lack it.
    pub class: String,
    /// How many of its objects have the finding.
    pub objects: u64,
}

/// An object that has a finding.
#[derive(Debug, Serialize)]
pub struct FindingExample {
    /// Its name.
    pub object: String,
    /// What is particular to this object, such as its value. It may be empty.
    pub detail: String,
}

/// Identifies a problem in [`Findings`]. A problem counts only once some object is recorded to have it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ProblemId {
    index: usize,
    pub is_gap: bool,
}

#[derive(PartialEq, Eq, Hash)]
struct Problem {
    is_gap: bool,
    topic: ConformanceTopic,
    message: String,
}

/// The objects that have one problem.
#[derive(Default)]
struct Occurrences<'r> {
    objects: u64,
    classes: IndexMap<&'r Oid, u64, FxBuildHasher>,
    examples: Vec<(&'r ObjectName, String)>,
    latest: Option<&'r ObjectName>,
}

/// The problems so far.
#[derive(Default)]
pub(crate) struct Findings<'r>(IndexMap<Problem, Occurrences<'r>, FxBuildHasher>);

impl<'r> Findings<'r> {
    /// Declares something that the model does not allow.
    pub(crate) fn gap(&mut self, topic: ConformanceTopic, message: String) -> ProblemId {
        self.gap_if(true, topic, message)
    }

    /// Declares something that cannot be judged.
    pub(crate) fn doubt(&mut self, topic: ConformanceTopic, message: String) -> ProblemId {
        self.gap_if(false, topic, message)
    }

    /// Declares a gap if `is_gap`, and otherwise something that cannot be judged.
    pub(crate) fn gap_if(&mut self, is_gap: bool, topic: ConformanceTopic, message: String) -> ProblemId {
        let entry = self.0.entry(Problem { is_gap, topic, message });
        let index = entry.index();
        entry.or_default();
        ProblemId { index, is_gap }
    }

    /// Records that an object has a problem. If it has the same one twice in a row, it counts once.
    pub(crate) fn record(&mut self, problem: ProblemId, name: &'r ObjectName, class: Option<&'r Oid>, detail: &str) {
        let found = &mut self.0[problem.index];
        if found.latest.replace(name).is_some_and(|latest| std::ptr::eq(latest, name)) {
            return;
        }
        found.objects += 1;
        if let Some(class) = class {
            *found.classes.entry(class).or_default() += 1;
        }
        if found.examples.len() < MOST_EXAMPLES {
            found.examples.push((name, abridged(detail)));
        }
    }

    /// The findings: the gaps first, and those of the most objects first.
    pub(crate) fn finish(self, model: &Model) -> Vec<ConformanceFinding> {
        let class = |(oid, objects)| FindingClass { class: model.label_of::<Class>(oid), objects };
        let example = |(name, detail)| FindingExample { object: abridged(&model.name_to_string(name)), detail };
        let recorded = self.0.into_iter().filter(|(_, found)| found.objects > 0);
        let sorted = recorded.sorted_by_key(|(problem, found)| Reverse((problem.is_gap, found.objects)));
        let findings = sorted.map(|(problem, found)| ConformanceFinding {
            result: ConformanceResult::of(problem.is_gap, true),
            topic: problem.topic,
            message: problem.message,
            objects: found.objects,
            classes: found.classes.into_iter().map(class).collect(),
            examples: found.examples.into_iter().map(example).collect(),
        });
        findings.collect()
    }
}

fn abridged(text: &str) -> String {
    match text.char_indices().nth(LONGEST_TEXT) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

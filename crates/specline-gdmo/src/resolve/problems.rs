//! Checks that need the whole model, and the merging of repeated problems.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_source::{Diagnostic, Topic, listing};

use crate::{Attribute, Head, Model, TemplateKind};

/// Merges the errors about each missing module or document into one, with a hint that lists the other places.
pub(super) fn merge_missing(problems: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let is_missing = |problem: &Diagnostic| problem.topic == Topic::Missing && problem.is_error();
    let missing = problems.iter().filter(|problem| is_missing(problem));
    let mut places = missing.map(|problem| (problem.message.clone(), problem.span.clone())).into_group_map();
    let mut merged = vec![];
    for problem in problems {
        if !is_missing(&problem) {
            merged.push(problem);
        } else if let Some(places) = places.remove(&problem.message) {
            merged.push(match &places[1..] {
                [] => problem,
                others => problem.hint(format!("it is also needed at {}", listing(others, "and"))),
            });
        }
    }
    merged
}

/// Warns of two templates of one kind and document that have the same registration, since an element could not tell
/// them apart. Templates of different documents are not compared, because those may be different editions.
pub(super) fn shared_registrations(model: &Model) -> Vec<Diagnostic> {
    let mut owners: FxHashMap<_, &Head> = FxHashMap::default();
    let mut warnings = vec![];
    for (kind, head) in model.heads() {
        let Some(oid) = head.known_oid() else { continue };
        // Several parameters may take their registration from one attribute.
        if kind == TemplateKind::Parameter && model.registered::<Attribute>(oid).is_some() {
            continue;
        }
        let first = *owners.entry((head.document, kind, oid)).or_insert(head);
        if first.name() != head.name() {
            let message = format!("the {kind} `{}` is registered as {oid}, and so is `{}`", head.name(), first.name());
            let warning =
                Diagnostic::warning(Topic::Ambiguous, &head.label, message).related(&first.label, "the earlier one");
            warnings.push(warning.hint("give one of them its right `REGISTERED AS` in a FIX file"));
        }
    }
    warnings
}

//! What can be said only of the problems and the templates of a whole model.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_source::{Diagnostic, Topic, listing};

use crate::{Attribute, Head, Model, TemplateKind};

/// A module or document that is not there is one mistake, however many others need it.
pub(super) fn each_lack_once(problems: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let is_lack = |problem: &Diagnostic| problem.topic == Topic::Missing && problem.is_error();
    let lacks = problems.iter().filter(|problem| is_lack(problem));
    let mut places = lacks.map(|problem| (problem.message.clone(), problem.span.clone())).into_group_map();
    let once = |problem: Diagnostic| {
        if !is_lack(&problem) {
            return Some(problem);
        }
        Some(match &places.remove(&problem.message)?[1..] {
            [] => problem,
            others => problem.hint(format!("it is also needed at {}", listing(others, "and"))),
        })
    };
    problems.into_iter().filter_map(once).collect()
}

/// An element could not tell two such templates apart. Other documents are left alone: they may be other editions.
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

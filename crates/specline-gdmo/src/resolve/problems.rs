//! Checks that need the whole model.

use rustc_hash::FxHashMap;
use specline_source::{Diagnostic, Topic};

use crate::{Attribute, Head, Model, TemplateKind};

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

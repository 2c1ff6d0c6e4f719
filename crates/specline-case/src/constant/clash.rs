//! Refuses a constant that has one of the model's names, because it would hide that name.

use std::collections::BTreeMap;

use specline_gdmo::{Model, TemplateKind};
use specline_source::{Diagnostic, Span, Topic};

use super::Constants;

impl Constants {
    /// An error for each constant that is named like a template, a value, a component or an item of the model.
    pub fn clashes(&self, model: &Model) -> Vec<Diagnostic> {
        if self.declared.is_empty() {
            return vec![];
        }
        let mut errors = BTreeMap::new();
        let mut compare = |name: &str, what: &dyn std::fmt::Display, place: Option<&Span>| {
            let Some(&index) = self.by_name.get(name) else { return };
            errors.entry(index).or_insert_with(|| {
                let message = format!("the model has the {what} `{name}`, so a constant cannot have that name");
                let error = Diagnostic::error(Topic::Ambiguous, &self.declared[index].name, message);
                let error = error.hint("rename the constant");
                place.into_iter().fold(error, |error, place| error.related(place, "the model defines it here"))
            });
        };
        for (kind, head) in model.heads().filter(|(kind, _)| *kind != TemplateKind::Behaviour) {
            compare(head.name(), &kind, Some(&head.label));
        }
        for (name, _) in model.schema.modules().flat_map(|(_, module)| &module.definitions) {
            compare(name.text(), &"value", Some(name));
        }
        for kind in model.schema.kinds() {
            for member in kind.members() {
                compare(&member.name, &"component", Some(&member.span));
            }
            for item in kind.named_numbers() {
                compare(&item.name, &"item", None);
            }
        }
        for error in specline_element::CmipError::ALL {
            compare(error.name(), &"error", None);
        }
        errors.into_values().collect()
    }
}

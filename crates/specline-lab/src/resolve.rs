//! Resolves the parts of a target's entry that refer to a model: object names, and the labels in `local-forms`.
//!
//! Plans with different models may share an entry, so a label that this model lacks is ignored.

use itertools::Itertools;
use specline_asn1::Oid;
use specline_cmip::forms::{IdentifierKind, LocalIdentifiers};
use specline_gdmo::{Action, Attribute, Class, Id, Model, Notification, ObjectName, Template, grammar};
use specline_source::parse::whole;
use specline_source::{Diagnostic, Dialect, Outcome, Phrase, SourceFile, Span, Topic};

use crate::Target;

/// An entry of a target's `local-forms`.
#[derive(Clone, Debug)]
pub struct LocalForm {
    /// What it identifies.
    pub kind: IdentifierKind,
    /// A template's label, or its registration in dotted numbers.
    pub label: String,
    /// The number by which the element knows it.
    pub number: i64,
    /// Where that is written.
    pub place: Span,
}

impl Target {
    /// Checks the target's `top` and `local-forms` against a model, and returns the first mistake.
    pub fn check(&self, model: &Model) -> Outcome<()> {
        self.top(model)?;
        self.local_identifiers(model).map(drop)
    }

    /// The object that lab.toml names for each class. A run calls this first, so it also calls [`Target::check`].
    pub fn objects(&self, model: &Model) -> Outcome<Vec<(Id<Class>, ObjectName)>> {
        self.check(model)?;
        let mut objects = vec![];
        for (class, name, place) in &self.objects {
            for class in candidates(model, class, place)? {
                let name = read_name(model, name).and_then(|name| model.name_in_class(class, name, place));
                objects.push((class, name.map_err(|problem| at_place(&problem, place))?));
            }
        }
        Ok(objects)
    }

    /// The global name of the top object, if the lab has given it.
    pub(crate) fn top(&self, model: &Model) -> Outcome<Option<ObjectName>> {
        let Some((name, place)) = &self.top else { return Ok(None) };
        read_name(model, name).map(Some).map_err(|problem| at_place(&problem, place))
    }

    /// The local identifiers that the model defines, overridden by those of `local-forms`.
    pub(crate) fn local_identifiers(&self, model: &Model) -> Outcome<LocalIdentifiers> {
        let mut identifiers = LocalIdentifiers::of_model(model);
        for form in &self.local_forms {
            let registration = match form.kind {
                IdentifierKind::Class => registration::<Class>(model, form),
                IdentifierKind::Attribute => registration::<Attribute>(model, form),
                IdentifierKind::Action => registration::<Action>(model, form),
                IdentifierKind::Notification => registration::<Notification>(model, form),
            };
            if let Some(registration) = registration? {
                identifiers.insert(form.kind, form.number, registration);
            }
        }
        Ok(identifiers)
    }
}

fn registration<T: Template>(model: &Model, form: &LocalForm) -> Outcome<Option<Oid>> {
    let mistake = |message: String| Diagnostic::error(Topic::Value, &form.place, message);
    if form.label.starts_with(|c: char| c.is_ascii_digit()) {
        return form.label.parse().map(Some).map_err(mistake);
    }
    let templates = candidates::<T>(model, &form.label, &form.place)?;
    let registrations = templates.into_iter().filter_map(|id| model[id].head().known_oid()).unique();
    registrations.cloned().at_most_one().map_err(|mut several| {
        mistake(format!("`{}` is registered as {}", form.label, several.join(" and as ")))
            .hint("write the one that is meant, in quotes, in place of the label")
    })
}

fn candidates<T: Template>(model: &Model, label: &str, place: &Span) -> Outcome<Vec<Id<T>>> {
    let found = whole(&lex(label), grammar::label).and_then(|label| model.candidates(&label));
    found.map_err(|problem| at_place(&problem, place))
}

fn read_name(model: &Model, text: &str) -> Outcome<ObjectName> {
    if text.trim() == "/" {
        return Ok(ObjectName::default());
    }
    whole(&lex(text), |input| model.read_name(input))
}

fn lex(text: &str) -> Phrase {
    Phrase::lex(&SourceFile::new("", text), Dialect::Plan)
}

/// Moves a problem in the text of a string to that string's place in lab.toml.
fn at_place(problem: &Diagnostic, place: &Span) -> Diagnostic {
    Diagnostic::error(Topic::Value, place, &problem.message)
}

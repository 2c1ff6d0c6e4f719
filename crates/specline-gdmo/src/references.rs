//! Resolves the labels by which templates refer to each other, and reports each cause of failure once.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_source::{Diagnostic, Outcome, Topic};

use crate::lookup::{Directory, Entry};
use crate::{DocumentId, Label, Qualifier, TemplateKind};

pub(crate) struct References {
    pub problems: Vec<Diagnostic>,
    /// A cache of the documents that each qualifier may mean.
    groups: FxHashMap<Qualifier, Vec<Vec<DocumentId>>>,
    /// A cache of the results of `search`.
    found: FxHashMap<(DocumentId, TemplateKind, Option<Qualifier>, String), Outcome<usize>>,
    /// The first problem with each message in each document. It stands for the later ones with that message.
    causes: FxHashMap<(DocumentId, String), Diagnostic>,
}

impl References {
    pub(crate) fn new(problems: Vec<Diagnostic>) -> Self {
        Self { problems, groups: FxHashMap::default(), found: FxHashMap::default(), causes: FxHashMap::default() }
    }

    /// Reports a problem, and returns it. If the same name has already failed in this document, the earlier problem is
    /// returned instead, so that a plan which reaches both has one error.
    pub(crate) fn report(&mut self, document: DocumentId, problem: Diagnostic) -> Diagnostic {
        self.problems.push(problem.clone());
        match problem.topic {
            Topic::Undefined | Topic::Missing | Topic::Ambiguous => {
                self.causes.entry((document, problem.message.clone())).or_insert(problem).clone()
            }
            _ => problem,
        }
    }

    /// Resolves `label`, as written in `document`. Returns the template's index among the templates of its kind.
    pub(crate) fn find(
        &mut self,
        directory: &Directory,
        document: DocumentId,
        kind: TemplateKind,
        label: &Label,
    ) -> Outcome<usize> {
        let name = label.name.text();
        let namesakes = directory
            .entries(name)
            .iter()
            .filter(|entry| entry.kind == kind && entry.label.text() == name)
            .collect_vec();
        if label.document.is_none() {
            // An inline template's label means that very template, even if others share the label. Behaviours that
            // share a label are interchangeable, so the first is taken.
            let own = namesakes
                .iter()
                .filter(|entry| entry.document == document)
                .min_set_by_key(|entry| entry.label != label.name);
            if let [first, others @ ..] = &own[..]
                && (others.is_empty() || kind == TemplateKind::Behaviour)
            {
                return Ok(first.index);
            }
        }
        let key = (document, kind, label.document.as_ref().map(|(qualifier, _)| qualifier.clone()), name.to_owned());
        if !self.found.contains_key(&key) {
            let found = self
                .search(directory, document, kind, label, namesakes)
                .map_err(|problem| self.report(document, problem));
            self.found.insert(key.clone(), found);
        }
        let found = self.found[&key].clone();
        if let Err(cause) = &found {
            let document = label.document.as_ref().filter(|_| cause.span.text() != name);
            self.problems.push(cause.repeated_at(document.map_or(&label.name, |(_, span)| span)));
        }
        found
    }

    fn search(
        &mut self,
        directory: &Directory,
        document: DocumentId,
        kind: TemplateKind,
        label: &Label,
        namesakes: Vec<&Entry>,
    ) -> Outcome<usize> {
        let (candidates, searched) = match &label.document {
            Some((qualifier, span)) => {
                let groups = self.groups.entry(qualifier.clone()).or_insert_with(|| directory.index.matches(qualifier));
                let searched =
                    groups.iter().flatten().copied().filter(|id| directory.documents[id.0].has_templates).collect_vec();
                if searched.is_empty() {
                    return Err(directory.no_document(span));
                }
                (directory.best_named(qualifier, directory.within(groups, &namesakes)), searched)
            }
            None => (namesakes.iter().copied().min_set_by_key(|entry| entry.document != document), vec![document]),
        };
        match directory.nearest(document, directory.users_first(candidates))[..] {
            [] => Err(self.undefined(directory, kind, label, &searched, &namesakes)),
            [first, ref others @ ..] if others.is_empty() || kind == TemplateKind::Behaviour => {
                // Files that declare no document name are parts of one model, and may refer to each other without a
                // warning.
                if label.document.is_none()
                    && first.document != document
                    && !directory.documents[document.0].names.is_empty()
                {
                    let name = label.name.text();
                    let title = directory.documents[first.document.0].title();
                    let warning = Diagnostic::warning(
                        Topic::Undefined,
                        &label.name,
                        format!("this document has no {kind} `{name}`; the one in \"{title}\" is taken"),
                    );
                    let qualified = format!("\"{}\":{name}", title.replace('"', "\"\""));
                    self.problems
                        .push(warning.hint("put that document's name before the label").fix(&label.name, qualified));
                }
                Ok(first.index)
            }
            ref several => Err(match &label.document {
                Some((_, span)) if !several.iter().map(|entry| entry.document).all_equal() => {
                    let message = format!(
                        "{} different documents could be {}",
                        several.len(),
                        span.text().split_whitespace().join(" ")
                    );
                    let titles = specline_source::listing(
                        several.iter().map(|entry| directory.documents[entry.document.0].title()),
                        "and",
                    );
                    Diagnostic::error(Topic::Ambiguous, span, message)
                        .hint(format!("they are {titles}"))
                        .hint("keep one edition in the folder, or `USE` only the files that you mean")
                }
                _ => directory.ambiguous(&label.name, several),
            }),
        }
    }

    /// The error for a label that the `searched` documents lack. Other documents have the entries in `elsewhere`.
    fn undefined(
        &self,
        directory: &Directory,
        kind: TemplateKind,
        label: &Label,
        searched: &[DocumentId],
        elsewhere: &[&Entry],
    ) -> Diagnostic {
        let name = label.name.text();
        let place = label
            .document
            .as_ref()
            .map_or("this document".to_owned(), |_| format!("\"{}\"", directory.documents[searched[0].0].title()));
        let error = Diagnostic::error(Topic::Undefined, &label.name, format!("{place} has no {kind} `{name}`"));
        let properties = ["GET-REPLACE", "GET", "REPLACE", "ADD-REMOVE", "SET-BY-CREATE", "REPLACE-WITH-DEFAULT"];
        if let Some(property) = properties.iter().find(|property| property.eq_ignore_ascii_case(name)) {
            return error.offer(name, &[property]);
        }
        let glued = properties.iter().find_map(|property| Some((name.strip_suffix(property)?, property)));
        if let Some((stem, property)) = glued.filter(|(stem, _)| !directory.entries(stem).is_empty()) {
            return error.offer(name, &[format!("{stem} {property}")]);
        }
        let in_sight = searched.iter().flat_map(|id| &directory.by_document[id.0]).filter(|(own, _)| *own == kind);
        let mut error = error;
        if directory.may_search() {
            error = error.suggest(name, in_sight.map(|(_, label)| label.text()));
        }
        let is_other_kind = |entry: &&Entry| entry.kind != kind && searched.contains(&entry.document);
        if let Some(entry) = directory.entries(name).iter().find(is_other_kind) {
            let label = entry.label.text();
            error = error.hint(format!("it has the {} `{label}`; is a comma missing or too many?", entry.kind));
        }
        for entry in elsewhere.iter().take(3) {
            error = error.hint(format!("\"{}\" has one", directory.documents[entry.document.0].title()));
        }
        match directory.documents[searched[0].0].origin {
            specline_asn1::Origin::BuiltIn => {
                error.hint("the built-in X.721 holds only what most models need: add the whole document to the folder")
            }
            _ => error,
        }
    }
}

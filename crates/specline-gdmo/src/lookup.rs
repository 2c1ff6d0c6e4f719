//! Finds templates by their labels. An ambiguous label gives an error that lists the candidates.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_asn1::{ModuleId, Origin, nearest_of};
use specline_source::{Diagnostic, MAX_SUGGESTIONS, Outcome, Span, Topic, matching};

use crate::distances::FileDistances;
use crate::document::{DocumentIndex, numbers};
use crate::{Document, DocumentId, Id, Label, Model, Qualifier, Template, TemplateKind};

/// Where a label is defined.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub label: Span,
    pub kind: TemplateKind,
    pub document: DocumentId,
    /// The template's index among the templates of its kind.
    pub index: usize,
}

/// The indexes by which templates, documents and ASN.1 names are looked up.
#[derive(Debug, Default)]
pub(crate) struct Directory {
    pub documents: Vec<Document>,
    pub index: DocumentIndex,
    pub distances: FileDistances,
    /// Every template, keyed by its label in lower case.
    pub labels: FxHashMap<String, Vec<Entry>>,
    /// Each document's labels.
    pub by_document: Vec<Vec<(TemplateKind, Span)>>,
    /// The modules of each name.
    pub modules: FxHashMap<String, Vec<ModuleId>>,
    /// For each ASN.1 name in lower case, the modules that define it.
    pub definers: FxHashMap<String, Vec<ModuleId>>,
    /// How many searches for similar names have been made.
    pub searches: AtomicUsize,
    /// The errors for undefined ASN.1 names, keyed by document and message, so that hints are computed once for each.
    pub missed: Mutex<FxHashMap<(DocumentId, String), Diagnostic>>,
}

impl Directory {
    /// Whether a search for similar names may still be made. Searches are slow, so their number is limited.
    pub(crate) fn may_search(&self) -> bool {
        self.searches.fetch_add(1, Ordering::Relaxed) < MAX_SUGGESTIONS
    }

    pub(crate) fn entries(&self, name: &str) -> &[Entry] {
        self.labels.get(&name.to_ascii_lowercase()).map_or(&[], Vec::as_slice)
    }

    /// The entries in the first of `groups` that has any. The groups come from [`DocumentIndex::matches`].
    pub(crate) fn within<'e>(&self, groups: &[Vec<DocumentId>], entries: &[&'e Entry]) -> Vec<&'e Entry> {
        let mut found = groups
            .iter()
            .map(|group| entries.iter().copied().filter(|entry| group.contains(&entry.document)).collect_vec());
        found.find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// Among several entries, prefers those whose file name has the recommendation number of `qualifier`. This handles
    /// a document that declares the wrong name for itself.
    pub(crate) fn best_named<'e>(&self, qualifier: &Qualifier, entries: Vec<&'e Entry>) -> Vec<&'e Entry> {
        let Qualifier::Name(name) = qualifier else { return entries };
        let Some(number) = (entries.len() > 1).then(|| numbers(name).next()).flatten() else { return entries };
        entries
            .into_iter()
            .min_set_by_key(|entry| !self.documents[entry.document.0].file_names().flat_map(numbers).contains(&number))
    }

    /// Drops the built-in entries, unless there are no others.
    pub(crate) fn users_first<'e>(&self, entries: Vec<&'e Entry>) -> Vec<&'e Entry> {
        entries.into_iter().min_set_by_key(|entry| self.documents[entry.document.0].origin == Origin::BuiltIn)
    }

    /// The entries whose files are nearest to the document `from`.
    pub(crate) fn nearest<'e>(&self, from: DocumentId, entries: Vec<&'e Entry>) -> Vec<&'e Entry> {
        nearest_of(&self.distances, &self.documents[from.0].copies[0], entries, |entry| {
            &self.documents[entry.document.0].copies
        })
    }

    pub(crate) fn ambiguous(&self, name: &Span, entries: &[&Entry]) -> Diagnostic {
        let message = format!("{} different templates are labelled `{}`", entries.len(), name.text());
        let error = Diagnostic::error(Topic::Ambiguous, name, message);
        entries.iter().take(8).fold(error, |error, entry| {
            error.hint(format!(
                "`\"{}\":{}` is at {}",
                self.documents[entry.document.0].title(),
                entry.label.text(),
                entry.label
            ))
        })
    }

    pub(crate) fn no_document(&self, span: &Span) -> Diagnostic {
        let name = span.text().split_whitespace().join(" ");
        let hint = "put its file with the other definitions; if it is there, name it in a FIX file with \
                    `--<GDMO.Document \"its file\">--` and `--<GDMO.Alias \"this name\">--`";
        Diagnostic::error(Topic::Missing, span, format!("no document is named {name}")).hint(hint)
    }
}

impl Model {
    /// Every template of kind `T` that a label in a plan could mean.
    pub fn candidates<T: Template>(&self, label: &Label) -> Outcome<Vec<Id<T>>> {
        Ok(self.entries_for(label, Some(T::KIND))?.iter().map(|entry| Id::new(entry.index)).collect())
    }

    pub(crate) fn entries_for(&self, label: &Label, kind: Option<TemplateKind>) -> Outcome<Vec<&Entry>> {
        let directory = &self.directory;
        let of_kind =
            directory.entries(label.name.text()).iter().filter(|entry| kind.is_none_or(|kind| entry.kind == kind));
        let mut entries = of_kind.collect_vec();
        if let Some((qualifier, span)) = &label.document {
            let groups = directory.index.matches(qualifier);
            if groups.is_empty() {
                return Err(directory.no_document(span));
            }
            entries = directory.best_named(qualifier, directory.within(&groups, &entries));
        }
        Ok(matching(label.name.text(), entries, |entry| entry.label.text()))
    }

    /// The one template of kind `T` that a label in a plan means.
    pub fn find<T: Template>(&self, label: &Label) -> Outcome<Id<T>> {
        self.only(label, self.candidates(label)?)
    }

    /// Picks the one template among `candidates` that `label` means. The user's templates hide built-in ones.
    pub fn only<T: Template>(&self, label: &Label, candidates: Vec<Id<T>>) -> Outcome<Id<T>> {
        let name = &label.name;
        let directory = &self.directory;
        let is_candidate = |entry: &&Entry| entry.kind == T::KIND && candidates.contains(&Id::new(entry.index));
        match directory.users_first(directory.entries(name.text()).iter().filter(is_candidate).collect())[..] {
            [only] => Ok(Id::new(only.index)),
            [] => {
                let error = Diagnostic::error(
                    Topic::Undefined,
                    &label.span(),
                    format!("no {} is labelled `{}`", T::KIND, name.text()),
                );
                let error = error.suggest(name.text(), T::all(self).iter().map(|template| template.head().name()));
                Err(directory.entries(name.text()).iter().take(3).fold(error, |error, entry| {
                    error.hint(format!(
                        "\"{}\" has the {} `{}`",
                        self[entry.document].title(),
                        entry.kind,
                        entry.label.text()
                    ))
                }))
            }
            ref several => Err(directory.ambiguous(name, several)),
        }
    }

    /// The shortest reference that [`Model::find`] resolves to this template: `label` if that is unique, and otherwise
    /// `"document":label`.
    pub fn reference<T: Template>(&self, id: Id<T>) -> String {
        let head = self[id].head();
        let directory = &self.directory;
        let is_namesake = |entry: &&Entry| entry.kind == T::KIND && entry.label.text() == head.name();
        let namesakes = directory.entries(head.name()).iter().filter(is_namesake).collect_vec();
        let is_this = |entries| matches!(directory.users_first(entries)[..], [only] if only.index == id.0);
        if is_this(namesakes.clone()) {
            return head.name().to_owned();
        }
        let document = &self[head.document];
        let stems = document.file_names().filter_map(|name| Some(name.rsplit_once('.')?.0));
        let mut names = stems.chain(document.file_names()).chain(document.names.iter().map(String::as_str));
        let name = names.find(|&name| {
            let qualifier = Qualifier::Name(name.to_owned());
            is_this(
                directory.best_named(&qualifier, directory.within(&directory.index.matches(&qualifier), &namesakes)),
            )
        });
        format!("\"{}\":{}", name.unwrap_or(document.title()).replace('"', "\"\""), head.name())
    }
}

//! Reports what cannot be compared because it is broken. Its meaning is unknown, so only its tokens are compared.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use specline_gdmo::Model;
use specline_source::{Diagnostic, Dialect, Phrase, SourceFile, Span, Topic};

use crate::change::Finding;
use crate::pairing::{Both, Pairing};
use crate::{ChangeKind, Comparer, DefinitionKind, Subject};

/// The errors of one release that some change has named.
#[derive(Default)]
pub(crate) struct CitedErrors {
    keys: FxHashSet<(String, Option<String>)>,
    /// For each file, the ascending offsets at which a definition begins. It is filled on first use.
    starts: Option<BTreeMap<Box<Path>, Vec<usize>>>,
}

impl CitedErrors {
    /// One missing name gives the same message in many places, but each syntax error is a mistake of its own.
    fn key(error: &Diagnostic) -> (String, Option<String>) {
        (error.message.clone(), (error.topic == Topic::Syntax).then(|| error.span.to_string()))
    }

    /// The tokens from `start` to the next definition of its file.
    pub(crate) fn tokens_from(&mut self, model: &Model, start: &Span) -> Vec<String> {
        let starts = self.starts.get_or_insert_with(|| definition_starts(model));
        let file = start.file();
        let own = starts.get(file.path()).map_or(&[][..], Vec::as_slice);
        let begin = start.range().start;
        let end = own.get(own.partition_point(|&offset| offset <= begin)).copied().unwrap_or(file.text().len());
        tokens(file.text().get(begin..end).unwrap_or_default())
    }
}

fn definition_starts(model: &Model) -> BTreeMap<Box<Path>, Vec<usize>> {
    let modules = model.schema.modules().flat_map(|(_, module)| module.copies.iter().chain(&module.texts));
    let mut starts = BTreeMap::<Box<Path>, Vec<usize>>::new();
    for span in model.heads().map(|(_, head)| &head.label).chain(modules) {
        starts.entry(span.file().path().into()).or_default().push(span.range().start);
    }
    for offsets in starts.values_mut() {
        offsets.sort_unstable();
    }
    starts
}

/// The tokens of some definitions, with the layout of prose made uniform.
pub(crate) fn tokens(text: &str) -> Vec<String> {
    let phrase = Phrase::lex(&SourceFile::new("", text), Dialect::Definitions);
    let tokens = phrase.input().onward().take_while(|at| !at.is_empty());
    tokens.map(|at| at.text().split_whitespace().join(" ")).collect()
}

pub(crate) fn have_same_tokens(texts: Both<&Span>) -> bool {
    texts.old.text() == texts.new.text() || tokens(texts.old.text()) == tokens(texts.new.text())
}

/// Whether both releases have the same errors. Messages may name files, so errors are told by the words that they blame.
pub(crate) fn are_alike(errors: Both<&[&Diagnostic]>) -> bool {
    !errors.map(|errors| errors.iter().map(|error| error.span.text()).sorted().dedup().collect_vec()).differ()
        && errors.old.is_empty() == errors.new.is_empty()
}

impl Comparer<'_> {
    /// The finding for a definition that has these errors, or `None` if it has none.
    pub(crate) fn not_comparable(&mut self, errors: Both<&[&Diagnostic]>, is_text_alike: bool) -> Option<Finding> {
        self.cited.old.keys.extend(errors.old.iter().copied().map(CitedErrors::key));
        self.cited.new.keys.extend(errors.new.iter().copied().map(CitedErrors::key));
        let is_alike = is_text_alike && are_alike(errors);
        let (release, error) = match (errors.old.first(), errors.new.first()) {
            (None, None) => return None,
            (Some(error), None) => ("the old release", error),
            (None, Some(error)) => ("the new release", error),
            (Some(_), Some(error)) if is_alike => ("both releases", error),
            (Some(_), Some(error)) => ("both releases, which differ here", error),
        };
        let kind = if is_alike { ChangeKind::BrokenInBoth } else { ChangeKind::NotComparable };
        Some(Finding::new(kind, format!("it is broken in {release}: {} ({})", error.message, error.span)))
    }

    /// Reports the errors that no change has named, such as text that belongs to no definition.
    pub(crate) fn uncited_errors(&mut self) {
        let uncited = |model: &'_ Model, cited: &mut CitedErrors| {
            let errors = model.problems.iter().filter(|problem| problem.is_error());
            let errors = errors.filter(|error| !cited.keys.contains(&CitedErrors::key(error))).cloned().collect_vec();
            let with_tokens = |error: Diagnostic| match error.topic {
                Topic::Syntax => (cited.tokens_from(model, &error.span), error),
                _ => (vec![error.span.text().to_owned()], error),
            };
            errors.into_iter().map(with_tokens).collect_vec()
        };
        let errors = Both {
            old: uncited(self.models.old, &mut self.cited.old),
            new: uncited(self.models.new, &mut self.cited.new),
        };
        let Pairing { pairs, single } = Pairing::new(errors).by(|(tokens, _)| tokens.clone());
        let all = (pairs.into_iter().map(|pair| pair.map(Some)))
            .chain(single.old.into_iter().map(|old| Both { old: Some(old), new: None }))
            .chain(single.new.into_iter().map(|new| Both { old: None, new: Some(new) }));
        for pair in all {
            let errors = pair.as_ref().map(|found| found.as_ref().map(|(_, error)| error));
            let Some(error) = errors.new.or(errors.old) else { continue };
            // Nothing is known of the text of a file that could not be read.
            let is_text_alike = error.topic != Topic::File;
            let name = error.span.file().path().file_name().unwrap_or_default().to_string_lossy();
            let spans = errors.map(|error| Some(&error?.span));
            let place = self.graph.add_place(Subject::new(DefinitionKind::File, name), spans, is_text_alike);
            if let Some(finding) = self.not_comparable(errors.as_ref().map(Option::as_slice), is_text_alike) {
                self.graph.report(&place, finding);
            }
        }
    }
}

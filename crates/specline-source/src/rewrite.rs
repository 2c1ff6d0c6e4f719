//! Text in which names have been replaced by what they stand for, and the way back to the text as it was written.

use std::ops::Range;
use std::sync::Arc;

use crate::{SourceFile, Span};

/// Text that takes the place of some of a file's text.
#[derive(Clone, Debug)]
pub struct Replacement {
    /// The bytes that it replaces.
    pub old: Range<usize>,
    /// The new text.
    pub text: String,
    /// The places that explain an error in the new text, such as the definition that it comes from.
    pub notes: Vec<(Span, String)>,
}

impl Replacement {
    /// Removes the text of a span. A space is left, so that its neighbours stay apart.
    pub fn removing(span: &Span) -> Self {
        Self { old: span.range(), text: " ".into(), notes: vec![] }
    }
}

/// How a rewritten file was made.
#[derive(Debug)]
pub(crate) struct Rewriting {
    original: Arc<SourceFile>,
    /// In the order of the text.
    changes: Vec<Change>,
}

#[derive(Debug)]
struct Change {
    old: Range<usize>,
    new: Range<usize>,
    notes: Vec<(Span, String)>,
}

impl Rewriting {
    /// The bytes of the original text that became these bytes. A part of a replacement stands for all that it replaced.
    fn original_range(&self, new: Range<usize>) -> Range<usize> {
        let last_before = |offset| self.changes[..self.changes.partition_point(|it| it.new.start < offset)].last();
        let start = match last_before(new.start + 1) {
            Some(change) if new.start < change.new.end => change.old.start,
            Some(change) => change.old.end + (new.start - change.new.end),
            None => new.start,
        };
        let end =
            last_before(new.end).map_or(new.end, |change| change.old.end + new.end.saturating_sub(change.new.end));
        start..end.max(start)
    }

    fn changes_in(&self, new: Range<usize>) -> impl Iterator<Item = &Change> {
        let first = self.changes.partition_point(|change| change.new.end <= new.start);
        self.changes[first..].iter().take_while(move |change| change.new.start < new.end)
    }
}

impl SourceFile {
    /// A copy with these replacements made. They must be in order, and must not overlap.
    ///
    /// Lines, columns and rendered diagnostics of the copy refer to this file.
    pub fn rewritten(self: &Arc<Self>, replacements: Vec<Replacement>) -> Arc<Self> {
        if replacements.is_empty() {
            return Arc::clone(self);
        }
        let text = self.span(0..self.text().len()).text_with(&replacements);
        let mut changes: Vec<Change> = vec![];
        for Replacement { old, text, notes } in replacements {
            let start = changes.last().map_or(old.start, |last| last.new.end + (old.start - last.old.end));
            changes.push(Change { old, new: start..start + text.len(), notes });
        }
        self.with_rewriting(text, Rewriting { original: Arc::clone(self), changes })
    }
}

impl Span {
    /// Its text with these replacements made. They must lie inside it, in order.
    pub fn text_with(&self, replacements: &[Replacement]) -> String {
        let whole = self.file().text();
        let mut text = String::new();
        let mut copied = self.range().start;
        for replacement in replacements {
            text.extend([&whole[copied..replacement.old.start], &replacement.text]);
            copied = replacement.old.end;
        }
        text + &whole[copied..self.range().end]
    }

    /// The place in the file as the user wrote it.
    pub fn as_written(&self) -> Span {
        self.ancestry().last().unwrap_or_else(|| self.clone())
    }

    /// This span, and then its place in each file that its own was made from.
    fn ancestry(&self) -> impl Iterator<Item = Span> {
        std::iter::successors(Some(self.clone()), |span| {
            let rewriting = span.file().rewriting()?;
            Some(rewriting.original.span(rewriting.original_range(span.range())))
        })
    }

    /// Whether any of its text is not what the user wrote.
    pub(crate) fn is_rewritten(&self) -> bool {
        self.ancestry()
            .any(|span| span.file().rewriting().is_some_and(|it| it.changes_in(span.range()).next().is_some()))
    }

    /// The notes of the replacements in it.
    pub(crate) fn notes(&self) -> Vec<(Span, String)> {
        let mut notes = vec![];
        for span in self.ancestry() {
            if let Some(rewriting) = span.file().rewriting() {
                notes.extend(rewriting.changes_in(span.range()).flat_map(|change| &change.notes).cloned());
            }
        }
        notes
    }
}

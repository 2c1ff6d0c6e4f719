//! Shows a diagnostic as rustc would: the line, a caret, a hint.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::{Diagnostic, Severity, Span};

/// Lines longer than this are named but not shown: drawing one costs time in proportion to its length.
const LONGEST_SHOWN_LINE: usize = 2000;

impl Diagnostic {
    /// The text to show, with terminal colours if `styled`.
    pub fn render(&self, styled: bool) -> String {
        self.as_written().draw(styled)
    }

    /// For a repeated mistake, the advice that offers the one FIX for all its places.
    pub fn fix_file_hint(&self) -> Option<String> {
        let text = self.fix_file.as_ref().filter(|_| !self.repeats.is_empty())?;
        Some(format!("one FIX file mends them all: {text}"))
    }

    fn draw(&self, styled: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let main = with_place(Group::with_title(level.primary_title(&self.message)), &self.span);
        let repetition = self.repetition().map(|sentence| Level::NOTE.message(printable(&sentence)));
        let hints = self.hints.iter().cloned().chain(self.fix_file_hint());
        let mut groups =
            vec![main.elements(repetition).elements(hints.map(|hint| Level::HELP.message(printable(&hint))))];
        for (span, message) in &self.related {
            groups.push(with_place(Group::with_title(Level::NOTE.secondary_title(printable(message))), span));
        }
        let renderer = if styled { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&groups)
    }
}

fn with_place<'a>(group: Group<'a>, span: &'a Span) -> Group<'a> {
    let file = span.file();
    let path = file.path().to_string_lossy();
    if file.text().is_empty() {
        return group.element(Origin::path(path));
    }
    let (number, line) = file.line_at(span.range().start);
    if line.len() > LONGEST_SHOWN_LINE {
        return group.element(Origin::path(path).line(number).char_column(span.column()));
    }
    let within = |offset: usize| offset.min(line.end) - line.start;
    let caret = AnnotationKind::Primary.span(within(span.range().start)..within(span.range().end));
    group.element(Snippet::source(&file.text()[line.clone()]).line_start(number).path(path).annotation(caret))
}

/// Replaces control characters. Hints quote users' files, and the library does not clean secondary text.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}

//! The text that a constant stands for, divided into the terms of its set.

use itertools::Itertools;
use specline_source::{Dialect, Phrase, SourceFile, Span};

use super::extent::{is_operator, starts_names};

/// How many definitions an error in a constant's text points at.
const MOST_NOTES: usize = 6;

/// A value that uses no other constant. Each term is on one line, and has no comments.
#[derive(Clone)]
pub(super) struct ConstantValue {
    /// The terms before `EXCEPT`.
    pub terms: Vec<String>,
    /// The terms after `EXCEPT`.
    pub except: Vec<String>,
    /// Whether its terms are names of objects.
    pub is_names: bool,
    /// The constant's definition, and then those of the constants that it uses.
    pub notes: Vec<(Span, String)>,
}

impl ConstantValue {
    pub(super) fn new(text: String, notes: impl Iterator<Item = (Span, String)>) -> Self {
        let tokens = Phrase::lex(&SourceFile::new("", text), Dialect::Plan);
        let is_names = starts_names(tokens.input());
        let notes = notes.unique_by(|(_, note)| note.clone()).take(MOST_NOTES).collect();
        let mut value = Self { terms: vec![], except: vec![], is_names, notes };
        let mut start = tokens.input();
        let mut is_excepted = false;
        let mut depth = 0;
        for at in tokens.input().onward().chain([tokens.input().at_end()]) {
            depth += i32::from(matches!(at.text(), "(" | "{")) - i32::from(matches!(at.text(), ")" | "}"));
            // In a name, an operator belongs to the last step unless another name follows it.
            let divides = depth == 0 && is_operator(at) && (!is_names || starts_names(at.skip(1)));
            // A second `EXCEPT` is a mistake. It stays in the text, and is reported where the constant is used.
            if at.is_empty() || divides && !(is_excepted && at.is("EXCEPT")) {
                let list = if is_excepted { &mut value.except } else { &mut value.terms };
                list.push(start.phrase_to(at).to_string());
                is_excepted |= at.is("EXCEPT");
                start = at.skip(1);
            }
        }
        value
    }

    /// Whether it has an operator of its own, which the text around it could capture.
    pub(super) fn is_compound(&self) -> bool {
        self.terms.len() + self.except.len() > 1
    }

    /// If it is one filter, the condition after `FILTER`.
    pub(super) fn condition(&self) -> Option<&str> {
        let rest = self.terms[0].strip_prefix("FILTER").filter(|_| !self.is_compound())?;
        rest.starts_with([' ', '(', '"']).then_some(rest.trim_start())
    }

    /// Whether some of its objects come from the inventory.
    pub(super) fn has_every(&self) -> bool {
        self.terms.iter().chain(&self.except).any(|term| term.starts_with("EVERY"))
    }

    /// How long [`Self::text`] would be, at most.
    pub(super) fn length(&self, prefix: &str, suffix: &str) -> usize {
        let terms = self.terms.iter().chain(&self.except);
        terms.map(|term| " EXCEPT ".len() + prefix.len() + term.len() + suffix.len()).sum()
    }

    /// The set, with `suffix` after every term and `prefix` before every term but the first.
    pub(super) fn text(&self, prefix: &str, suffix: &str) -> String {
        // The name of the top object has no step, so a longer name is only its suffix.
        let whole =
            |term: &String| if term == "/" && !suffix.is_empty() { suffix.into() } else { format!("{term}{suffix}") };
        let union = |terms: &[String]| terms.iter().map(whole).join(&format!(" | {prefix}"));
        match &self.except[..] {
            [] => union(&self.terms),
            except => format!("{} EXCEPT {prefix}{}", union(&self.terms), union(except)),
        }
    }
}

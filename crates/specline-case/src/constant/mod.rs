//! Named constants: `LET ne = /managedElementId=1`.
//!
//! A plan or a file of rules is rewritten before it is parsed, with each constant written out. So no later stage knows
//! of constants, and cases, ids and scripts are the same as without them. Diagnostics find their own way back to the
//! text as it was written.

mod clash;
mod declarations;
mod extent;
mod objects;
mod value;
mod writer;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use specline_source::{Diagnostic, MAX_NESTING, Outcome, Phrase, Replacement, SourceFile, Span, Topic, with_stack};

pub use self::declarations::Declarations;
pub(crate) use self::extent::filter_extent;
pub use self::objects::{ObjectSet, ObjectSets};
use self::value::ConstantValue;
use self::writer::{Writer, is_use};

/// The longest text that one constant may stand for.
const MOST_BYTES: usize = 1 << 20;

/// `LET name = value`
#[derive(Clone, Debug)]
pub struct Constant {
    /// Its name.
    pub name: Span,
    value: Phrase,
}

/// The constants that one file can use, each written out.
#[derive(Default)]
pub struct Constants {
    declared: Vec<Constant>,
    by_name: FxHashMap<String, usize>,
    /// The value of each declared constant, once it has been written out.
    values: Vec<Option<ConstantValue>>,
}

impl Constants {
    /// Writes out the constants. They may use each other in any order, but not in a circle.
    pub fn new(declared: Vec<Constant>) -> Result<Self, Vec<Diagnostic>> {
        let mut by_name = FxHashMap::default();
        let mut problems = vec![];
        for (index, Constant { name, .. }) in declared.iter().enumerate() {
            let first = *by_name.entry(name.text().to_owned()).or_insert(index);
            if first != index {
                let error =
                    Diagnostic::error(Topic::Ambiguous, name, format!("two constants are named `{}`", name.text()));
                problems.push(error.related(&declared[first].name, "the other is here"));
            }
        }
        if !problems.is_empty() {
            return Err(problems);
        }
        let mut constants = Self { values: vec![None; declared.len()], declared, by_name };
        let mut written = 0;
        for index in 0..constants.declared.len() {
            constants.evaluate(index, &mut vec![], &mut written)?;
        }
        Ok(constants)
    }

    /// The text of a file without its `LET` lines and without the spans in `dropped`, and with each constant written
    /// out.
    pub fn write_out(&self, file: &Declarations, dropped: &[Span]) -> Outcome<Arc<SourceFile>> {
        let mut removed: Vec<&Span> = file.let_lines.iter().chain(dropped).collect();
        removed.sort_by_key(|span| span.range().start);
        let mut replacements: Vec<_> = removed.iter().map(|span| Replacement::removing(span)).collect();
        if !self.declared.is_empty() {
            replacements
                .extend(Writer { constants: self, written: &mut 0 }.replacements(file.tokens.input(), &removed)?);
            replacements.sort_by_key(|replacement| replacement.old.start);
        }
        Ok(if replacements.is_empty() {
            Arc::clone(&file.source)
        } else {
            file.tokens.span().file().rewritten(replacements)
        })
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.declared.is_empty()
    }

    /// The constant of this name.
    pub fn get(&self, name: &str) -> Option<&Constant> {
        Some(&self.declared[*self.by_name.get(name)?])
    }

    fn value(&self, name: &str) -> Option<&ConstantValue> {
        self.values[*self.by_name.get(name)?].as_ref()
    }

    /// Writes out a constant, after those that it uses. `waiting` holds the constants that need it, outermost first.
    fn evaluate(&mut self, index: usize, waiting: &mut Vec<usize>, written: &mut usize) -> Outcome<()> {
        if self.values[index].is_some() {
            return Ok(());
        }
        let constant = self.declared[index].clone();
        let name = constant.name.text();
        if waiting.len() >= MAX_NESTING {
            let message = format!("constants use each other more deeply than the limit of {MAX_NESTING}");
            return Err(Diagnostic::error(Topic::Limit, &constant.name, message));
        }
        waiting.push(index);
        for at in constant.value.input().onward().filter(|&at| is_use(at)) {
            let Some(&used) = self.by_name.get(at.text()) else { continue };
            if let Some(first) = waiting.iter().position(|&other| other == used) {
                return Err(self.circle(&waiting[first..], &at.span()));
            }
            with_stack(|| self.evaluate(used, waiting, written))?;
        }
        waiting.pop();
        let replacements = Writer { constants: self, written }.replacements(constant.value.input(), &[])?;
        let text = constant.value.span().text_with(&replacements);
        if text.len() > MOST_BYTES {
            let message = format!("written out, `{name}` is longer than the limit of {} MiB", MOST_BYTES >> 20);
            return Err(Diagnostic::error(Topic::Limit, &constant.name, message));
        }
        let own_note = (constant.value.span(), format!("`{name}` is defined here"));
        let notes = std::iter::once(own_note).chain(replacements.into_iter().flat_map(|used| used.notes));
        self.values[index] = Some(ConstantValue::new(text, notes));
        Ok(())
    }

    /// The error for constants of which each uses the next, and the last uses the first at `closing`.
    fn circle(&self, members: &[usize], closing: &Span) -> Diagnostic {
        let names: Vec<_> = members.iter().map(|&member| self.declared[member].name.text()).collect();
        let message = format!("`{}` is defined by itself", names[0]);
        Diagnostic::error(Topic::Meaning, closing, message)
            .hint(format!("the circle is {} → {}", names.join(" → "), names[0]))
            .related(&self.declared[members[0]].name, "its definition begins here")
    }
}

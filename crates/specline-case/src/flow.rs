//! The order of a case's steps: one after another, in parallel branches, and under deadlines.
//!
//! Each line records the blocks that it stands in. So steps can be dropped from a case, and the rest is still a valid
//! case.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use specline_source::{Diagnostic, Outcome, Span, Topic};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Form;
use crate::notation::time_text;

/// A block that a line stands in. Blocks at the same depth are told apart by the index of their first line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Enclosure {
    /// A branch of a `PARALLEL`.
    Branch {
        /// The index of the first line of the `PARALLEL`.
        block: usize,
        /// The number of the branch, from 0.
        branch: usize,
    },
    /// A block with a `WITHIN`.
    Deadline {
        /// The index of the block's first line.
        block: usize,
        /// How long it may take.
        within: Duration,
    },
}

impl Enclosure {
    /// Whether lines in these blocks, each given outermost first, run at the same time.
    pub fn are_concurrent(own: &[Self], other: &[Self]) -> bool {
        own.iter().zip(other).find(|(own, other)| own != other).is_some_and(|(own, other)| own.is_beside(*other))
    }

    fn is_beside(self, other: Self) -> bool {
        matches!((self, other), (Self::Branch { block: own, .. }, Self::Branch { block, .. }) if own == block)
    }
}

/// One part of a sequence. No block is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flow {
    /// The step of this index.
    Step(usize),
    /// Two or more sequences that begin together. What follows waits for them all.
    Parallel(Vec<Vec<Flow>>),
    /// A sequence that must be over within this time.
    Deadline(Duration, Vec<Flow>),
}

impl Flow {
    /// The sequence that these lines make.
    pub fn of<'f>(forms: impl IntoIterator<Item = &'f Arc<Form>>) -> Vec<Self> {
        Self::sequence(&forms.into_iter().map(|form| &form.nest[..]).enumerate().collect_vec(), 0)
    }

    fn sequence(lines: &[(usize, &[Enclosure])], depth: usize) -> Vec<Self> {
        let share_block = |(_, own): &(usize, &[Enclosure]), (_, next): &(usize, &[Enclosure])| {
            own.get(depth).zip(next.get(depth)).is_some_and(|(own, next)| own == next || own.is_beside(*next))
        };
        let part = |lines: &[(usize, &[Enclosure])]| match lines[0].1.get(depth) {
            None => vec![Self::Step(lines[0].0)],
            Some(&Enclosure::Deadline { within, .. }) => vec![Self::Deadline(within, Self::sequence(lines, depth + 1))],
            Some(Enclosure::Branch { .. }) => {
                let branches = lines.chunk_by(|(_, own), (_, next)| own[depth] == next[depth]);
                let branches = branches.map(|branch| Self::sequence(branch, depth + 1)).collect_vec();
                <[_; 1]>::try_from(branches).map_or_else(|several| vec![Self::Parallel(several)], |[only]| only)
            }
        };
        lines.chunk_by(share_block).flat_map(part).collect()
    }

    /// The indices of the steps in it.
    pub fn steps(&self) -> Range<usize> {
        let (first, last) = match self {
            Self::Step(index) => return *index..index + 1,
            Self::Parallel(branches) => (&branches[0], &branches[branches.len() - 1]),
            Self::Deadline(_, body) => (body, body),
        };
        first[0].edge(false)..last[last.len() - 1].edge(true) + 1
    }

    fn edge(&self, is_last: bool) -> usize {
        let end = |length: usize| if is_last { length - 1 } else { 0 };
        let sequence = match self {
            Self::Step(index) => return *index,
            Self::Parallel(branches) => &branches[end(branches.len())],
            Self::Deadline(_, body) => body,
        };
        sequence[end(sequence.len())].edge(is_last)
    }

    /// How many steps of a sequence may run at once.
    pub fn width(sequence: &[Self]) -> usize {
        let width = |part: &Self| match part {
            Self::Step(_) => 1,
            Self::Parallel(branches) => branches.iter().map(|branch| Self::width(branch)).sum(),
            Self::Deadline(_, body) => Self::width(body),
        };
        sequence.iter().map(width).max().unwrap_or(1)
    }
}

/// What a script writes around a step's line for the blocks that it stands in. Both parts may hold line breaks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// The brackets that open before it, and its indentation.
    pub before: String,
    /// The brackets that close after it.
    pub after: String,
}

impl Layout {
    /// The layout of each step of a case.
    pub fn of(sequence: &[Flow]) -> Vec<Self> {
        let mut all = vec![];
        Self::write(sequence, "", &mut String::new(), &mut all);
        all
    }

    /// Adds the layouts of a sequence to `all`. `opened` holds the opening brackets that go before the next step.
    fn write(sequence: &[Flow], indent: &str, opened: &mut String, all: &mut Vec<Self>) {
        for part in sequence {
            let (within, branches) = match part {
                Flow::Step(_) => {
                    all.push(Self { before: std::mem::take(opened) + indent, after: String::new() });
                    continue;
                }
                Flow::Parallel(branches) => (None, &branches[..]),
                Flow::Deadline(within, body) => match &body[..] {
                    [Flow::Parallel(branches)] => (Some(within), &branches[..]),
                    _ => (Some(within), std::slice::from_ref(body)),
                },
            };
            for (index, branch) in branches.iter().enumerate() {
                let opening = match (index, branches.len()) {
                    (0, 1) => "{",
                    (0, _) => "PARALLEL {",
                    _ => "} AND {",
                };
                opened.extend([indent, opening, "\n"]);
                Self::write(branch, &format!("{indent}    "), opened, all);
            }
            let within = within.map(|time| format!(" WITHIN {}", time_text(*time))).unwrap_or_default();
            if let Some(last) = all.last_mut() {
                last.after.extend(["\n", indent, "}", &within]);
            }
        }
    }

    /// Mixes the brackets around a step into its [`heading`](crate::CaseId::heading), so that blocks count in the
    /// case's id.
    pub fn mark(&self, heading: u64) -> u64 {
        if self.before.is_empty() {
            return heading;
        }
        let [before, after] = [&self.before, &self.after].map(|text| text.split_whitespace().join(" "));
        xxh3_64_with_seed(format!("{before}\n{after}").as_bytes(), heading)
    }
}

/// Calls `read` to resolve a line that stands in the blocks `nest`.
///
/// `read` gets the `earlier` lines, but without the labels of those that run at the same time. A reference to such a
/// label gets an error that says so. This also fails if an earlier line already has `own_label`.
pub fn in_branch<T>(
    earlier: &[Arc<Form>],
    nest: &[Enclosure],
    own_label: Option<&Span>,
    read: impl FnOnce(&[Arc<Form>]) -> Outcome<T>,
) -> Outcome<T> {
    let labelled = |label: &str| earlier.iter().find(|form| form.label.as_deref() == Some(label));
    if let Some(label) = own_label.filter(|label| labelled(label.text()).is_some()) {
        let message = format!("an earlier line is labelled `{}` too", label.text());
        return Err(Diagnostic::error(Topic::Ambiguous, label, message));
    }
    let is_hidden = |form: &Arc<Form>| form.label.is_some() && Enclosure::are_concurrent(nest, &form.nest);
    if nest.is_empty() || !earlier.iter().any(is_hidden) {
        return read(earlier);
    }
    let hide = |form: &Arc<Form>| {
        if is_hidden(form) { Arc::new(Form { label: None, ..Form::clone(form) }) } else { Arc::clone(form) }
    };
    read(&earlier.iter().map(hide).collect_vec()).map_err(|problem| {
        let label = problem.span.text().split('.').next().unwrap_or_default().trim();
        let Some(sibling) = labelled(label).filter(|form| is_hidden(form)) else { return problem };
        Diagnostic::error(Topic::Meaning, &problem.span, format!("the line `{label}` is in another branch"))
            .related(&sibling.span, "it runs at the same time as this one")
            .hint("a line can refer only to one that is over before it begins")
    })
}

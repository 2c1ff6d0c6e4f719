//! Makes one problem of a mistake that stands in many places.

use std::collections::BTreeMap;

use crate::{Diagnostic, Topic};

/// How often a file must have the same error at the same word before that counts as one mistake. Two may be chance.
const LEAST_SLIPS: usize = 3;

impl Diagnostic {
    /// Merges the problems that are one mistake into the first of them, and sorts the result.
    ///
    /// Problems with a name are one mistake if they say the same, in whichever file. Other problems must also be in one
    /// file, and at the same words.
    pub fn merge_repeats(problems: &[Self]) -> Vec<Self> {
        let mut places: Vec<Self> = problems.iter().flat_map(Self::places).collect();
        Self::sort_and_dedup(&mut places);
        let mut groups: BTreeMap<_, Vec<&Self>> = BTreeMap::new();
        for problem in &places {
            let is_about_name = matches!(problem.topic, Topic::Missing | Topic::Undefined | Topic::Ambiguous);
            let words = (!is_about_name).then(|| (problem.span.file().path(), problem.span.text()));
            // The advice about a missing module depends on who asks for it, but the cause is the same.
            let advice = (problem.topic != Topic::Missing).then(|| (&problem.hints, &problem.fix_file));
            groups.entry((problem.severity, &problem.message, words, advice)).or_default().push(problem);
        }
        let mut merged = vec![];
        for ((_, _, words, _), group) in groups {
            if words.is_some() && group.len() < LEAST_SLIPS {
                merged.extend(group.into_iter().cloned());
            } else {
                merged.push(group[0].clone().with_repeats(group[1..].iter().copied().cloned().collect()));
            }
        }
        Self::sort_and_dedup(&mut merged);
        merged
    }

    /// A problem for each place where the mistake stands.
    pub fn places(&self) -> impl Iterator<Item = Self> {
        let first = if self.repeats.is_empty() { self.clone() } else { self.clone().with_repeats(vec![]) };
        std::iter::once(first).chain(self.repeats.iter().cloned())
    }

    /// For a repeated mistake, the sentence that says so and names its next places.
    pub fn repetition(&self) -> Option<String> {
        const MOST_NAMED: usize = 3;
        if self.repeats.is_empty() {
            return None;
        }
        let named = self.repeats.iter().take(MOST_NAMED).map(|repeat| repeat.span.to_string());
        let more = self.repeats.len().saturating_sub(MOST_NAMED);
        let others: Vec<_> = named.chain((more > 0).then(|| format!("and {more} more"))).collect();
        Some(format!("this mistake stands in {} places, also at {}", self.repeats.len() + 1, others.join(", ")))
    }
}

//! The cases of a plan or of a script, behind one type.

use std::ops::Range;
use std::sync::Arc;

use num_traits::ToPrimitive;
use specline_case::script::Script;
use specline_case::{Case, Test};
use specline_plan::ExpandedPlan;
use specline_source::Outcome;

use crate::{LoadedInput, Problems};

/// The cases of an [`LoadedInput`].
pub struct Cases<'i> {
    pub(crate) input: &'i LoadedInput,
    /// None for a script, which is read anew for each pass.
    pub(crate) suite: Option<&'i ExpandedPlan<'i>>,
    /// What the plan's `EVERY` lines leave out for safety, in a sentence.
    pub omission: Option<String>,
}

impl Cases<'_> {
    /// How many there are. This reads a whole script, and so finds any mistake in it.
    pub fn count(&self) -> Result<u64, Problems> {
        let Some(suite) = self.suite else { return Ok(self.sizes()?.iter().map(|(_, cases)| cases).sum()) };
        let count = suite.count();
        count.to_u64().ok_or_else(|| {
            self.input.refusal(format!(
                "the plan has {count} cases, which nobody can wait for; `count` says how to have fewer"
            ))
        })
    }

    /// Each test, with how many cases it has.
    pub fn sizes(&self) -> Outcome<Vec<(Arc<Test>, u64)>> {
        if let Some(suite) = self.suite {
            let sizes = suite.tests().map(|(plan, count)| (Arc::clone(&plan.test), count.to_u64().unwrap_or(u64::MAX)));
            return Ok(sizes.collect());
        }
        let mut sizes: Vec<(Arc<Test>, u64)> = vec![];
        for case in self.iter()? {
            let test = case?.test;
            match sizes.last_mut() {
                Some((last, count)) if *last == test => *count += 1,
                _ => sizes.push((test, 1)),
            }
        }
        Ok(sizes)
    }

    /// All the cases, in order.
    pub fn iter(&self) -> Outcome<Box<dyn Iterator<Item = Outcome<Case>> + '_>> {
        self.part(0..u64::MAX)
    }

    /// The cases at these positions, counted from 0. The range may reach past the last case.
    pub fn part(&self, ranks: Range<u64>) -> Outcome<Box<dyn Iterator<Item = Outcome<Case>> + '_>> {
        if let Some(suite) = self.suite {
            return Ok(Box::new(suite.cases(ranks.start.into()..suite.count().min(ranks.end.into())).map(Ok)));
        }
        let index = |rank: u64| rank.try_into().unwrap_or(usize::MAX);
        let all = Script::open(&*self.input.sources, &self.input.path)?.cases(&self.input.model);
        let all = all.with_encoding(self.input.encoding);
        Ok(Box::new(all.take(index(ranks.end)).skip(index(ranks.start))))
    }
}

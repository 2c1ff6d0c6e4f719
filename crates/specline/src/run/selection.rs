//! Which cases a run is of, and what they come to.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use itertools::Itertools;
use num_traits::ToPrimitive;
use specline_case::{Case, Flow, Operation};
use specline_gdmo::Model;
use specline_plan::Shard;
use specline_report::Log;
use specline_run::record::Planned;
use specline_source::Outcome;
use xxhash_rust::xxh3::Xxh3;

use super::folder;
use crate::Failure;
use crate::cli::Home;
use crate::input::{Cases, Input};

/// The options that select cases. A case must fit each kind that is given.
#[derive(Args)]
#[command(next_help_heading = "Selecting cases")]
pub(crate) struct SelectionOptions {
    /// Only the cases whose ids begin like this
    #[arg(long = "case", value_name = "ID", value_delimiter = ',')]
    cases: Vec<String>,
    /// Only this test
    #[arg(long = "test", value_name = "NAME")]
    tests: Vec<String>,
    /// Only the tests of this requirement
    #[arg(long = "requirement", value_name = "ID")]
    requirements: Vec<String>,
    /// Only the cases that went wrong in this run [default: the latest of this plan]
    #[arg(long, value_name = "RUN")]
    failed: Option<Option<PathBuf>>,
    /// Only part i of n
    #[arg(long, value_name = "i/n")]
    shard: Option<Shard>,
    /// Refuse to go through more cases
    #[arg(long, value_name = "CASES", default_value_t = 10_000_000)]
    limit: u64,
}

/// The cases of a run.
pub(crate) struct Selection<'s> {
    options: &'s SelectionOptions,
    model: &'s Model,
    cases: &'s Cases<'s>,
    ranks: Range<u64>,
    failed: Option<BTreeSet<String>>,
}

/// What a [`Selection`] comes to.
#[derive(Default)]
pub(crate) struct Extent {
    pub tests: Vec<Planned>,
    pub cases: u64,
    pub triggers: u64,
    /// Whether any of them sends a request.
    pub involves_element: bool,
    /// What their WAIT lines take.
    pub waiting: Duration,
    /// Changes with any case, and with what is expected of it.
    pub digest: String,
}

impl SelectionOptions {
    /// `own` is the folder of the run that the cases are for.
    pub(crate) fn select<'s>(
        &'s self,
        input: &'s Input,
        cases: &'s Cases<'s>,
        home: &Home,
        own: Option<&Path>,
    ) -> Result<Selection<'s>, Failure> {
        let Range { start, end } = self.shard.unwrap_or(Shard::WHOLE).of(&cases.count()?.into());
        let ranks = start.to_u64().unwrap_or(u64::MAX)..end.to_u64().unwrap_or(u64::MAX);
        if ranks.end - ranks.start > self.limit {
            return Err(Failure::BadInput(format!(
                "{} has {} cases, more than the limit of {}; `count` says how to have fewer, and --limit raises it",
                input.path.display(),
                ranks.end - ranks.start,
                self.limit
            )));
        }
        let latest = || folder::latest(&home.join(folder::RUNS)?, input, own);
        let failed = self.failed.clone().map(|run| gone_wrong(&run.map_or_else(latest, Ok)?)).transpose()?;
        Ok(Selection { options: self, model: &input.model, cases, ranks, failed })
    }
}

fn gone_wrong(run: &Path) -> Result<BTreeSet<String>, Failure> {
    let all = Log::open(&folder::journal(run)).map_err(folder::unreadable)?;
    let wrong = all.filter_ok(|log| !log.judgement.verdict.is_acceptable()).map_ok(|log| log.case.id);
    wrong.try_collect().map_err(folder::unreadable)
}

impl Selection<'_> {
    pub(crate) fn iter(&self) -> Result<impl Iterator<Item = Outcome<Case>>, Failure> {
        Ok(self.cases.part(self.ranks.clone())?.filter_ok(|case| self.holds(case)))
    }

    fn holds(&self, case: &Case) -> bool {
        let SelectionOptions { cases, tests, requirements, .. } = self.options;
        let id = || case.id(self.model).to_string();
        (tests.is_empty() || tests.contains(&case.test.name))
            && (requirements.is_empty() || case.test.requirements.iter().any(|own| requirements.contains(own)))
            && (cases.is_empty() || cases.iter().any(|start| id().starts_with(&start.to_ascii_lowercase())))
            && self.failed.as_ref().is_none_or(|failed| failed.contains(&id()))
    }

    /// Goes through the cases. A name that selects none of them is an error, lest a slip pass for a success.
    pub(crate) fn extent(&self) -> Result<Extent, Failure> {
        let (mut extent, mut digest, mut unseen) = (Extent::default(), Xxh3::new(), self.options.cases.clone());
        for case in self.iter()? {
            let case = case?;
            let (test, id) = (&case.test, case.id(self.model).to_string());
            match extent.tests.last_mut().filter(|last| last.name == test.name) {
                Some(last) => last.cases += 1,
                None => extent.tests.push(Planned {
                    name: test.name.clone(),
                    requirements: test.requirements.clone(),
                    cases: 1,
                    ..Planned::default()
                }),
            }
            (extent.cases, extent.triggers) = (extent.cases + 1, extent.triggers + case.steps.len() as u64);
            extent.involves_element |= case.involves_element();
            extent.waiting = extent.waiting.saturating_add(waiting(&case, &case.flow()));
            unseen.retain(|start| !id.starts_with(&start.to_ascii_lowercase()));
            digest.update(id.as_bytes());
            for step in &case.steps {
                digest.update(step.invalid.clone().unwrap_or_else(|| step.form.closing()).as_bytes());
            }
        }
        let tests = self.options.tests.iter().filter(|name| extent.tests.iter().all(|test| test.name != **name));
        let is_checked = |id: &String| extent.tests.iter().any(|test| test.requirements.contains(id));
        let requirements = self.options.requirements.iter().filter(|id| !is_checked(id));
        let mut idle = unseen.iter().chain(tests).chain(requirements).filter(|_| self.options.shard.is_none());
        if let Some(name) = idle.next() {
            return Err(Failure::BadInput(format!("`{name}` selects no case")));
        } else if extent.cases == 0 {
            return Err(Failure::BadInput("there is no case to run".into()));
        }
        Ok(Extent { digest: format!("{:016x}", digest.digest()), ..extent })
    }
}

/// The least time that the WAIT lines of a sequence take.
fn waiting(case: &Case, sequence: &[Flow]) -> Duration {
    let part = |part: &Flow| match part {
        Flow::Step(index) if let Operation::Wait(_, time) = case.steps[*index].form.operation => time,
        Flow::Step(_) => Duration::ZERO,
        Flow::Parallel(branches) => branches.iter().map(|branch| waiting(case, branch)).max().unwrap_or_default(),
        Flow::Deadline(_, body) => waiting(case, body),
    };
    sequence.iter().map(part).sum()
}

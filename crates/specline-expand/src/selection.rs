//! The option `--case`, which `run`, `expand` and `export` share.

use clap::Args;
use itertools::Itertools;
use specline_case::Case;
use specline_command::Failure;
use specline_gdmo::Model;
use specline_source::Outcome;

/// Selects cases by their ids.
#[derive(Args)]
pub struct CaseOption {
    /// Only the cases whose ids begin like this; with FIRST..LAST, also those between the two
    #[arg(long = "case", value_name = "ID", value_delimiter = ',')]
    cases: Vec<String>,
}

impl CaseOption {
    /// Whether the option is given. If not, every case is selected.
    pub fn is_given(&self) -> bool {
        !self.cases.is_empty()
    }

    /// Returns a test of whether an id is selected. It must be given the ids of the cases in order.
    pub fn matcher(&self) -> impl FnMut(&str) -> bool + use<> {
        let mut ranges = self.cases.iter().map(|ids| IdRange::new(ids)).collect_vec();
        // Each range must see the case, to know whether it has begun or ended. So `any` would not do.
        move |id| ranges.is_empty() || ranges.iter_mut().map(|range| usize::from(range.takes(id))).sum::<usize>() > 0
    }

    /// The ids in the option, before any case has been seen.
    pub fn unseen(&self) -> UnseenIds {
        UnseenIds(self.cases.iter().flat_map(|ids| ids.split("..")).map(str::to_ascii_lowercase).collect())
    }

    /// The selected cases among `cases`.
    pub fn select(
        &self,
        model: &Model,
        cases: impl Iterator<Item = Outcome<Case>>,
    ) -> impl Iterator<Item = Outcome<Case>> {
        let mut is_selected = self.matcher();
        cases.filter_ok(move |case| !self.is_given() || is_selected(&case.id(model).to_string()))
    }

    /// Goes through `cases`, and returns how many are selected and which ids begin none of them.
    pub fn count(&self, model: &Model, cases: impl Iterator<Item = Outcome<Case>>) -> Outcome<(u64, UnseenIds)> {
        let mut unseen = self.unseen();
        let mut count = 0;
        for case in self.select(model, cases) {
            unseen.see(&case?.id(model).to_string());
            count += 1;
        }
        Ok((count, unseen))
    }
}

/// The ids of a [`CaseOption`] with which no selected case has begun so far.
pub struct UnseenIds(Vec<String>);

impl UnseenIds {
    /// Notes the id of a selected case.
    pub fn see(&mut self, id: &str) {
        self.0.retain(|start| !id.starts_with(start));
    }

    /// Fails if an id is left, so that a typing mistake cannot look like a success.
    pub fn check(&self) -> Result<(), Failure> {
        self.0.first().map_or(Ok(()), |id| Err(selects_no_case(id)))
    }
}

/// The failure for an id, a test or a requirement that selects nothing.
pub fn selects_no_case(name: &str) -> Failure {
    Failure::BadInput(format!("`{name}` selects no case"))
}

/// `FIRST..LAST`: the beginnings of two ids, which select those cases and the ones between. A single id is both.
struct IdRange {
    first: String,
    last: String,
    is_open: bool,
}

impl IdRange {
    fn new(ids: &str) -> Self {
        let (first, last) = ids.split_once("..").unwrap_or((ids, ids));
        Self { first: first.to_ascii_lowercase(), last: last.to_ascii_lowercase(), is_open: false }
    }

    /// Whether the range includes the case with this id. It must be given every case, in order.
    fn takes(&mut self, id: &str) -> bool {
        let is_held = self.is_open || id.starts_with(&self.first);
        self.is_open = is_held && !id.starts_with(&self.last);
        is_held
    }
}

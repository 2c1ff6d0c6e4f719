//! Runs generated tests on equipment. All the tests of one plan in one process share a journal.

use std::collections::BTreeMap;
use std::path::PathBuf;

use specline_case::Case;
use specline_command::Failure;
use specline_run::Journal;
use specline_run::journal::{Durability, Writer};
use specline_run::record::{Header, PlannedTest};
use specline_source::paths::spelled;

use super::Loaded;
use super::results::CaseResults;
use crate::target::Destination;
use crate::{Supervisor, folder, leftovers};

/// What the tests of one process share when they run on equipment.
pub(super) struct EquipmentRun {
    supervisor: Supervisor<'static>,
    journal: Writer,
    pub folder: PathBuf,
    /// Why no more cases may run. One failed clean-up must not become a failure of every case after it.
    stopped: Option<Failure>,
}

impl EquipmentRun {
    /// Begins the journal. It lists the `sizes` of all tests, so that a report on the journals of several processes can
    /// tell which cases none of them ran.
    pub(super) fn open(
        loaded: &'static Loaded,
        destination: Destination,
        sizes: &BTreeMap<String, u64>,
    ) -> Result<Self, Failure> {
        let Loaded { root, input, choice, .. } = loaded;
        if let Some(target) = destination.equipment() {
            leftovers::check_before_run(target, &input.model)?;
        }
        let folder = folder::fresh(&root.join(folder::RUNS), &input.name())?;
        let path = folder.join(folder::JOURNAL);
        let planned = |(name, &cases): (&String, _)| PlannedTest {
            name: name.clone(),
            whole: Some(cases),
            ..PlannedTest::default()
        };
        let header = Header {
            tests: sizes.iter().map(planned).collect(),
            ..folder::header(
                spelled(&input.path),
                vec![folder::plan_entry(input, root)],
                choice,
                &destination,
                &loaded.home,
            )
        };
        let journal = Writer::create(&path, header.clone(), Durability::Synced)
            .map_err(|error| Failure::cannot_write(&path, &error))?;
        let supervisor = Supervisor::new(input, destination, Some((&header, &folder)))?;
        Ok(Self { supervisor: supervisor.heeding_interrupts().hanging_up(), journal, folder, stopped: None })
    }

    pub(super) fn run(&mut self, case: &Case, results: &mut CaseResults<'_>) -> Result<(), Failure> {
        if let Some(why) = &self.stopped {
            return Err(Failure::Rig(format!("not run, because an earlier case stopped the run: {why}")));
        }
        let halt = results.add(self.supervisor.run(case, &mut self.journal)?);
        let unwritten = self.journal.commit().err().map(|error| Failure::cannot_write(&self.folder, &error));
        self.stopped = halt.map(|halt| self.supervisor.failure(&halt)).or(unwritten);
        self.stopped.clone().map_or(Ok(()), Err)
    }

    /// Puts the element back after the last case of a test function.
    pub(super) fn leave(&mut self) -> Result<(), Failure> {
        if let Err(failure) = self.supervisor.leave(&mut self.journal) {
            self.stopped = Some(failure.clone());
            return Err(failure);
        }
        self.supervisor.doubts().map_or(Ok(()), |doubts| Err(Failure::Failed(doubts)))
    }
}

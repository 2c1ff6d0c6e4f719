//! A test fixture: a runner and a simulator on a small model. Cases are written as the lines of a trigger script.

use std::io::Cursor;
use std::path::Path;
use std::sync::Arc;

use specline_case::Case;
use specline_case::script::Script;
use specline_gdmo::{Definitions, Model};
use specline_run::record::Purpose;
use specline_run::{Conclusion, Record, Runner, Symptom, Verdict};
use specline_sim::{Fault, Simulator};
use specline_source::Disk;

pub(crate) const CONNECT: &str = "c: ACTION connect ({ { fromTp /shelfId=1/unitId=8, toTp /shelfId=1/unitId=9 } }) TEARDOWN ACTION disconnect ({ c.REPLY.xCon })";

pub(crate) struct Fixture {
    pub model: Arc<Model>,
    pub simulator: Simulator,
    pub runner: Runner,
    pub journal: Vec<Record>,
}

impl Fixture {
    /// A simulator with one unit in one shelf, and these faults.
    pub(crate) fn new(faults: &[&str]) -> Self {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../specline-sim/tests/sim/card.gdmo");
        let model = Arc::new(Definitions::read(&Disk, &[path], &[]).resolve());
        let simulator = Simulator::new(Arc::clone(&model));
        let runner = Runner::new(Arc::clone(&model));
        for fault in faults {
            simulator.add_fault(Fault::parse(&model, fault).unwrap());
        }
        let fixture = Self { model, simulator, runner, journal: vec![] };
        fixture.simulator.provide(&fixture.case("GET route AT /shelfId=1/unitId=1").steps);
        fixture
    }

    pub(crate) fn case(&self, lines: &str) -> Case {
        let script = Script::new(Path::new("test.trig"), Cursor::new(lines.to_owned())).unwrap();
        script.cases(&self.model).next().unwrap().unwrap_or_else(|problem| panic!("{problem}"))
    }

    pub(crate) fn run(&mut self, lines: &str) -> Conclusion {
        let case = self.case(lines);
        self.runner.run(&case, &mut self.simulator.connect(), &mut self.journal)
    }

    /// Runs a case that must leave the simulator as it was.
    #[track_caller]
    pub(crate) fn judge(&mut self, lines: &str) -> (Verdict, Option<Symptom>) {
        let before = self.simulator.inventory();
        let Conclusion { judgement, halt, .. } = self.run(lines);
        assert_eq!(halt, None, "{lines}");
        assert_eq!(self.simulator.inventory(), before, "{lines}");
        (judgement.verdict, judgement.reasons.first().map(|reason| reason.symptom))
    }

    pub(crate) fn sent(&self, wanted: Option<Purpose>) -> Vec<&str> {
        let sent = self.journal.iter().filter_map(|record| match record {
            Record::Send { purpose, message } if wanted.is_none_or(|wanted| wanted == *purpose) => Some(&*message.text),
            _ => None,
        });
        sent.collect()
    }
}

/// Asserts that the case passes on a correct element, and fails with this symptom on one that has the fault.
#[track_caller]
pub(crate) fn catches(fault: &str, lines: &str, symptom: Symptom) {
    assert_eq!(Fixture::new(&[]).judge(lines), (Verdict::Pass, None), "{lines}");
    assert_eq!(Fixture::new(&[fault]).judge(lines), (Verdict::Fail, Some(symptom)), "{fault}");
}

//! Journals that a test writes itself, and reading the JUnit file that is made of them.

use itertools::Itertools;
use specline_run::record::{CaseDescription, FORMAT, Header, Judgement, PlanRecord, PlannedTest, TriggerRecord};
use specline_run::{Reason, Record, Symptom, Verdict};

use super::Lab;

/// The journal of a run on the target `rack` that never took place.
#[derive(Clone)]
pub(crate) struct FakeJournal {
    header: Header,
    records: Vec<Record>,
    stopped: Option<String>,
}

impl FakeJournal {
    pub(crate) fn of_plans(names: &[&str]) -> Self {
        let plan = |name: &&str| PlanRecord {
            name: name.to_string(),
            input: format!("plans/{name}.plan"),
            digest: "1".into(),
        };
        let plans = names.iter().map(plan).collect_vec();
        let header = Header {
            format: FORMAT,
            time: "2027-01-01T22:00:00+00:00".into(),
            input: plans.iter().map(|plan| &plan.input).join(" "),
            plans,
            target: "rack".into(),
            selection: "all".into(),
            ..Header::default()
        };
        Self { header, records: vec![], stopped: None }
    }

    /// Adds a test whose n-th case is `SET level (n)`, from 0. `verdicts` has a character for each case: the first
    /// letter of its verdict, a hyphen if it is planned and not run, or a space if it is not selected. So `pf-` is a
    /// pass, a failure and a case that was not run.
    pub(crate) fn cases(mut self, plan: &str, test: &str, verdicts: &str) -> Self {
        let plan = if self.header.plans.len() > 1 { plan } else { "" };
        self.header.tests.push(PlannedTest {
            plan: plan.into(),
            name: test.into(),
            requirements: vec![format!("R-{test}")],
            cases: verdicts.replace(' ', "").len() as u64,
            ..PlannedTest::default()
        });
        for (number, letter) in verdicts.chars().enumerate() {
            let (verdict, symptom) = match letter {
                'p' => (Verdict::Pass, None),
                'f' => (Verdict::Fail, Some(Symptom::WrongValue)),
                'w' => (Verdict::Waived, Some(Symptom::WrongValue)),
                's' => (Verdict::Skip, Some(Symptom::AbsentPackage)),
                'b' => (Verdict::Blocked, Some(Symptom::NoObject)),
                'i' => (Verdict::Inconclusive, Some(Symptom::Interrupted)),
                'r' => (Verdict::RigError, Some(Symptom::Link)),
                _ => continue,
            };
            let line = TriggerRecord {
                text: format!("SET level ({number})"),
                subject: "SET level".into(),
                leaves: vec![(String::new(), number.to_string())],
                ..TriggerRecord::default()
            };
            let id = format!("{number:016x}");
            let case = CaseDescription {
                id: id.clone(),
                plan: plan.into(),
                test: test.into(),
                lines: vec![line],
                ..CaseDescription::default()
            };
            let reasons = symptom.map(|symptom| Reason { step: Some(0), ..Reason::new(symptom, "this", "that") });
            self.records.push(Record::Case(case));
            self.records.push(Record::Verdict(Judgement::new(id, verdict, reasons.into_iter().collect())));
        }
        self
    }

    /// Changes the last verdict.
    pub(crate) fn amend(mut self, change: impl FnOnce(&mut Judgement)) -> Self {
        let Some(Record::Verdict(judgement)) = self.records.last_mut() else { panic!("the last record is no verdict") };
        change(judgement);
        self
    }

    pub(crate) fn header(mut self, change: impl FnOnce(&mut Header)) -> Self {
        change(&mut self.header);
        self
    }

    pub(crate) fn record(mut self, record: Record) -> Self {
        self.records.push(record);
        self
    }

    pub(crate) fn stopped(self, why: &str) -> Self {
        Self { stopped: Some(why.into()), ..self }
    }

    /// Writes the journal into this folder.
    pub(crate) fn save(self, lab: &Lab, folder: &str) {
        let end = Record::End { time: self.header.time.clone(), stopped: self.stopped };
        let records = [Record::Run(self.header)].into_iter().chain(self.records).chain([end]);
        let text: String = records.map(|record| serde_json::to_string(&record).unwrap() + "\n").collect();
        lab.write(&format!("{folder}/journal.jsonl"), &text);
    }
}

/// The numbers of tests, failures and errors in a JUnit file: first as its root's attributes give them, then as
/// counted.
pub(crate) fn junit_counts(xml: &str) -> [[usize; 3]; 2] {
    let document = roxmltree::Document::parse(xml).unwrap();
    let given =
        ["tests", "failures", "errors"].map(|name| document.root_element().attribute(name).unwrap().parse().unwrap());
    let found =
        ["testcase", "failure", "error"].map(|tag| document.descendants().filter(|own| own.has_tag_name(tag)).count());
    [given, found]
}

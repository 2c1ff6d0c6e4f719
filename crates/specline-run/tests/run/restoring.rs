//! The element ends as it began, or the run stops and says what is left.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use specline_case::Address;
use specline_element::{Element, Modification, ModifyOperator, Request, Service, actual_class};
use specline_run::journal::{Durability, JournalReader, Writer};
use specline_run::record::{Header, Purpose};
use specline_run::{Doubt, Halt, Journal, Record, Runner, Verdict};

use crate::fixture::{CONNECT, Fixture};

/// Keeps records until `watch` says no.
struct Watched<F>(Vec<Record>, F);

impl<F: FnMut(&Record) -> io::Result<()> + Send> Journal for Watched<F> {
    fn record(&mut self, record: Record) -> io::Result<()> {
        self.1(&record).map(|()| self.0.push(record))
    }
}

#[test]
fn restoring_sends_no_more_than_it_must() {
    let mut fixture = Fixture::new(&[]);
    fixture.judge("SET level (1) SET level (2) ADD slots ({ 3 })");
    let restoring = fixture.sent(Some(Purpose::Restore)).into_iter().map(|text| text.split(" AT ").next().unwrap());
    assert_eq!(restoring.collect::<Vec<_>>(), ["REMOVE slots ({ 3 }), SET level (7)", "GET level, slots"]);
    assert_eq!(fixture.sent(Some(Purpose::Save)).len(), 2);

    fixture.journal.clear();
    fixture.judge("SET level (7)");
    assert!(fixture.sent(Some(Purpose::Restore)).is_empty());
}

#[test]
fn an_object_that_was_there_before_is_not_deleted() {
    let duplicate = "CREATE unit AT /shelfId=1/unitId=1 ({ }) EXPECT ERROR duplicateManagedObjectInstance";
    assert_eq!(Fixture::new(&[]).judge(duplicate), (Verdict::Pass, None));
}

#[test]
fn a_failed_restore_stops_the_run_and_says_what_is_left() {
    let halt = |fault, lines| Fixture::new(&[fault]).run(lines).halt.unwrap().to_string();
    assert_eq!(
        halt("ignore SET level (7)", "SET level (1)"),
        "the element is left changed\n  tried to set level of /shelfId=1/unitId=1 back to 7, but: it holds 1"
    );
    assert!(halt("ignore DELETE unit", "CREATE unit ({ })").contains("to delete /shelfId=1/unitId=2"));
    assert!(halt("refuse ACTION disconnect", CONNECT).contains("to send TEARDOWN ACTION disconnect"));
}

#[test]
fn a_teardown_of_what_never_succeeded_is_passed_over() {
    let mut fixture = Fixture::new(&["refuse ACTION connect"]);
    assert_eq!(fixture.run(CONNECT).judgement.reasons.len(), 1);
    assert_eq!(fixture.sent(Some(Purpose::Trigger)).len(), 1);
}

#[test]
fn a_stop_ends_the_case_but_not_its_teardown() {
    let fixture = Fixture::new(&[]);
    let stop = Arc::new(AtomicBool::new(false));
    let case = fixture.case(&CONNECT.replace("TEARDOWN", "SET level (1) TEARDOWN"));
    let before = fixture.simulator.inventory();
    let mut journal = Watched(vec![], |record: &Record| {
        stop.fetch_or(matches!(record, Record::Send { purpose: Purpose::Trigger, .. }), Ordering::Relaxed);
        Ok(())
    });
    let mut runner = Runner::new(fixture.model.clone()).with_stop(stop.clone());
    let conclusion = runner.run(&case, &mut fixture.simulator.connect(), &mut journal);
    assert_eq!((conclusion.judgement.verdict, conclusion.halt), (Verdict::Inconclusive, Some(Halt::Stopped)));
    assert_eq!(fixture.simulator.inventory(), before);
}

#[test]
fn a_full_disk_at_any_record_stops_the_run_with_the_element_as_it_was() {
    let lines = format!(
        "SET level (1) EXPECT EVENT attributeValueChange CREATE unit ({{ }}) DELETE unit AT /shelfId=1/unitId=2 {CONNECT}"
    );
    let mut whole = Fixture::new(&[]);
    assert_eq!(whole.judge(&lines), (Verdict::Pass, None));
    for room in 0..whole.journal.len() {
        let before = whole.simulator.inventory();
        let mut left = 0..room;
        let mut journal = Watched(vec![], |_: &Record| left.next().map(drop).ok_or(io::ErrorKind::StorageFull.into()));
        let conclusion =
            Runner::new(whole.model.clone()).run(&whole.case(&lines), &mut whole.simulator.connect(), &mut journal);
        assert!(matches!(conclusion.halt, Some(Halt::Journal(_))), "{room}");
        assert_eq!(whole.simulator.inventory(), before, "{room}");
    }
}

#[test]
fn what_a_crash_left_is_mended_on_a_new_link() {
    let mut fixture = Fixture::new(&["crash SET route"]);
    let before = fixture.simulator.inventory();
    let lines = CONNECT.replace("TEARDOWN", "SET level (1) SET route ({ slot 2, port 2 }) TEARDOWN");
    assert!(matches!(fixture.run(&lines).halt, Some(Halt::Link(_))));
    assert_eq!(fixture.runner.left_changed().len(), 3);
    assert_eq!(fixture.runner.carry_out_debts(&mut fixture.simulator.connect(), &mut fixture.journal), Ok(vec![]));
    assert_eq!(fixture.simulator.inventory(), before);
}

#[test]
fn a_stray_is_reported_though_the_first_attempt_to_mend_broke_off() {
    let mut fixture = Fixture::new(&["crash CREATE unit"]);
    assert!(matches!(fixture.run("SET level (1) CREATE unit ({ })").halt, Some(Halt::Link(_))));
    let mut full = Watched(vec![], |record: &Record| match record {
        Record::Send { purpose: Purpose::Restore, .. } => Err(io::ErrorKind::StorageFull.into()),
        _ => Ok(()),
    });
    assert!(fixture.runner.carry_out_debts(&mut fixture.simulator.connect(), &mut full).is_err());
    let mut mend = || fixture.runner.carry_out_debts(&mut fixture.simulator.connect(), &mut fixture.journal).unwrap();
    assert!(matches!(&mend()[..], [Doubt { task, is_stray: true }] if task.contains("a new unit")));
    assert_eq!(mend(), []);
}

#[test]
fn an_attribute_that_an_action_changes_and_a_teardown_sets_ends_as_it_began() {
    survives_a_side_effect_on_level(&format!("{CONNECT} TEARDOWN SET level (7) AT /shelfId=1/unitId=1"));
}

#[test]
fn in_a_case_with_a_check_an_attribute_that_an_earlier_line_changes_ends_as_it_began() {
    survives_a_side_effect_on_level(
        r#"SET label ("x") WAIT 0 s ON unit EXPECT OBJECT (level 3) SET level (1) AT /shelfId=1/unitId=1"#,
    );
}

/// Runs three lines, of which the first sets `level` to 3 on the side, and the last names the unit.
#[track_caller]
fn survives_a_side_effect_on_level(lines: &str) {
    let fixture = Fixture::new(&[]);
    let before = fixture.simulator.inventory();
    // This simulator has no side effects, so a second manager makes the change as the first trigger is sent.
    let change = Modification {
        operator: ModifyOperator::Replace,
        attribute: "2.999.7.7.7".parse().unwrap(),
        value: Some(vec![2, 1, 3]),
    };
    let case = fixture.case(lines);
    let Some(Address::Name(unit)) = case.steps[2].at.clone() else { panic!("the line names its object") };
    let mut side_effect = Some(Request::to(actual_class(), unit, Service::Set(vec![change])));
    let mut journal = Watched(vec![], |record: &Record| {
        if let Some(request) = side_effect.take_if(|_| matches!(record, Record::Send { purpose: Purpose::Trigger, .. }))
        {
            fixture.simulator.connect().submit(&request).unwrap();
            assert_ne!(fixture.simulator.inventory(), before);
        }
        Ok(())
    });
    let conclusion = Runner::new(fixture.model.clone()).run(&case, &mut fixture.simulator.connect(), &mut journal);
    assert_eq!((conclusion.judgement.verdict, fixture.simulator.inventory()), (Verdict::Pass, before));
}

#[test]
fn a_journal_reads_back_and_is_never_overwritten() {
    let mut fixture = Fixture::new(&[]);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal.jsonl");
    fixture.judge(&format!("SET level (1) EXPECT EVENT attributeValueChange {CONNECT}"));
    let mut writer = Writer::create(&path, Header::default(), Durability::Synced).unwrap();
    for record in &fixture.journal {
        writer.record(record.clone()).unwrap();
    }
    assert!(Writer::append(&path, Durability::Synced).is_err());
    drop(writer);
    assert!(Writer::create(&path, Header::default(), Durability::Synced).is_err());
    assert_eq!(JournalReader::open(&path).unwrap().1.collect::<io::Result<Vec<_>>>().unwrap(), fixture.journal);
}

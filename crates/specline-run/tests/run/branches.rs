//! Parallel branches and deadlines: in virtual time on the simulator, and in real time on an element that holds
//! requests back until another branch has come.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use specline_element::{Element, Event, Reply, Request, RigError, Service};
use specline_run::record::{Purpose, TimerEvent};
use specline_run::{Conclusion, Debt, Halt, Record, ResumeState, Runner, Symptom, Verdict};
use specline_sim::{Session, Simulator};

use crate::fixture::{CONNECT, Fixture, catches};

const PASS: (Verdict, Option<Symptom>) = (Verdict::Pass, None);
const MISSED: (Verdict, Option<Symptom>) = (Verdict::Fail, Some(Symptom::Deadline));

/// Holds each of the first `parties` SETs until all have come, and counts them.
struct Rendezvous {
    parties: usize,
    come: Mutex<usize>,
    all_here: Condvar,
    /// Set when they have met.
    met: Arc<AtomicBool>,
    /// How many more associations it takes.
    spare: AtomicUsize,
}

/// An association, in real time, with a simulator behind a rendezvous.
struct Meeting(Session, Simulator, Arc<Rendezvous>);

impl Meeting {
    fn new(fixture: &Fixture, parties: usize, spare: usize) -> Self {
        let (come, all_here, met) = Default::default();
        let rendezvous = Rendezvous { parties, come, all_here, met, spare: spare.into() };
        Self(fixture.simulator.connect(), fixture.simulator.clone(), rendezvous.into())
    }

    /// Runs a case that must leave the simulator as it was.
    fn run(mut self, fixture: &mut Fixture, lines: &str) -> Conclusion {
        let case = fixture.case(lines);
        let before = fixture.simulator.inventory();
        let conclusion = fixture.runner.run(&case, &mut self, &mut fixture.journal);
        assert_eq!(fixture.simulator.inventory(), before);
        conclusion
    }
}

impl Element for Meeting {
    fn submit(&mut self, request: &Request) -> Result<Vec<Reply>, RigError> {
        if let Service::Set(_) = request.service {
            let Rendezvous { parties, come, all_here, met, .. } = &*self.2;
            *come.lock().unwrap() += 1;
            all_here.notify_all();
            let waited =
                all_here.wait_timeout_while(come.lock().unwrap(), Duration::from_secs(60), |come| *come < *parties);
            assert!(!waited.unwrap().1.timed_out(), "the other branches never came");
            met.store(true, Ordering::Relaxed);
        }
        self.0.submit(request)
    }

    fn next_event(&mut self, wait: Duration) -> Result<Option<Event>, RigError> {
        self.0.next_event(wait)
    }

    fn manager_title(&self) -> Vec<u8> {
        self.0.manager_title()
    }

    fn associate(&self) -> Result<Box<dyn Element>, RigError> {
        let taken = self.2.spare.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |spare| spare.checked_sub(1));
        taken.map_err(|_| RigError::link("too many"))?;
        Ok(Box::new(Self(self.1.connect_as(Some(self.manager_title())), self.1.clone(), Arc::clone(&self.2))))
    }
}

#[test]
fn nested_branches_meet_at_the_element_and_one_attribute_is_put_back() {
    let lines = "PARALLEL { SET level (1) } AND { PARALLEL { SET level (2) } AND { SET level (3) } GET route }";
    for _ in 0..50 {
        let mut fixture = Fixture::new(&[]);
        let conclusion = Meeting::new(&fixture, 3, 3).run(&mut fixture, lines);
        assert_eq!((conclusion.judgement.reasons, conclusion.halt), (vec![], None));
        let is_debt = |record: &Record| matches!(record, Record::Owed { debt: Debt::Attribute { .. }, .. });
        let is_trigger = |record: &Record| matches!(record, Record::Send { purpose: Purpose::Trigger, .. });
        assert_eq!(fixture.journal.iter().filter(|record| is_debt(record)).count(), 1);
        assert!(fixture.journal.iter().position(is_debt) < fixture.journal.iter().position(is_trigger));
    }
}

#[test]
fn a_run_that_dies_knows_every_unanswered_trigger() {
    let mut fixture = Fixture::new(&[]);
    Meeting::new(&fixture, 2, 2)
        .run(&mut fixture, "PARALLEL { SET level (1) } AND { SET administrativeState (locked) }");
    let last =
        fixture.journal.iter().rposition(|record| matches!(record, Record::Send { purpose: Purpose::Trigger, .. }));
    let mut state = ResumeState::default();
    for record in &fixture.journal[..=last.unwrap()] {
        state.read(record);
    }
    let unknown = state.unfinished_case().unwrap().reasons.remove(0).actual;
    assert!(unknown.contains("SET level") && unknown.contains("SET administrativeState"), "{unknown}");
    assert_eq!(state.debts.len(), 2);
}

#[test]
fn a_stop_ends_every_branch_and_the_element_is_put_back() {
    let mut fixture = Fixture::new(&[]);
    let meeting = Meeting::new(&fixture, 2, 2);
    fixture.runner = Runner::new(Arc::clone(&fixture.model)).with_stop(Arc::clone(&meeting.2.met));
    let conclusion = meeting.run(&mut fixture, "PARALLEL { SET level (1) WAIT 24 h } AND { SET level (2) WAIT 24 h }");
    assert_eq!((conclusion.judgement.verdict, conclusion.halt), (Verdict::Inconclusive, Some(Halt::Stopped)));
}

#[test]
fn a_failure_or_a_deadline_ends_a_wait_in_real_time() {
    for (lines, symptom) in [
        ("PARALLEL { WAIT 24 h } AND { SET level (1) EXPECT VALUE (2) }", Symptom::WrongValue),
        ("PARALLEL { WAIT 24 h } AND { WAIT 24 h } WITHIN 10 ms", Symptom::Deadline),
    ] {
        let mut fixture = Fixture::new(&[]);
        let reasons = Meeting::new(&fixture, 0, 2).run(&mut fixture, lines).judgement.reasons;
        assert_eq!(reasons.iter().map(|reason| reason.symptom).collect::<Vec<_>>(), [symptom]);
    }
}

#[test]
fn an_event_that_comes_on_every_association_counts_once() {
    let mut fixture = Fixture::new(&[]);
    let lines =
        "PARALLEL { SET administrativeState (locked) EXPECT EVENT stateChange WITHIN 1 min } AND { SET level (1) }";
    assert_eq!(Meeting::new(&fixture, 2, 2).run(&mut fixture, lines).judgement.reasons, []);
    let is_change = |record: &&Record| matches!(record, Record::Event(event) if event.text.contains("stateChange"));
    assert_eq!(fixture.journal.iter().filter(is_change).count(), 1);
}

#[test]
fn without_enough_associations_no_branch_begins() {
    let mut fixture = Fixture::new(&[]);
    let judgement =
        Meeting::new(&fixture, 0, 1).run(&mut fixture, "PARALLEL { SET level (1) } AND { GET level }").judgement;
    assert_eq!((judgement.verdict, fixture.sent(Some(Purpose::Trigger)).len()), (Verdict::RigError, 0));
    assert!(judgement.reasons[0].actual.contains("branch 2 of 2: too many"));
}

#[test]
fn virtual_time_orders_the_branches() {
    let lines = "PARALLEL { WAIT 10 s  SET level (1)  WAIT 10 s  SET level (2) }
        AND { WAIT 5 s  GET level EXPECT VALUE (7)  WAIT 10 s  GET level EXPECT VALUE (1) }
        AND { GET level EXPECT VALUE (2) WITHIN 1 min } WITHIN 21 s";
    let journal = || {
        let mut fixture = Fixture::new(&[]);
        assert_eq!(fixture.judge(lines), PASS);
        fixture.journal.pop();
        fixture.journal
    };
    let first = journal();
    for _ in 0..20 {
        assert_eq!(journal(), first);
    }
}

#[test]
fn a_deadline_is_for_the_slowest_branch() {
    let judge = |lines: &str| {
        Fixture::new(&["delay 3 s ACTION disconnect"]).judge(&lines.replace('#', "ACTION disconnect ({})"))
    };
    assert_eq!(judge("PARALLEL { # } AND { # } AND { WAIT 3 s } WITHIN 3 s"), PASS);
    assert_eq!(judge("PARALLEL { # } AND { # # } WITHIN 5 s"), MISSED);
    assert_eq!(judge("{ # # } WITHIN 6 s"), PASS);
    assert_eq!(judge("{ # PARALLEL { # } AND { GET level } } WITHIN 5 s"), MISSED);
    assert_eq!(judge("{ { # } WITHIN 1 min } WITHIN 2 s"), MISSED);
    assert_eq!(judge("PARALLEL { { # } WITHIN 2 s } AND { # } WITHIN 1 min"), MISSED);

    let mut fixture = Fixture::new(&[]);
    let reason = fixture.run("{ GET level  WAIT 1 h  GET route } WITHIN 5 s").judgement.reasons.remove(0);
    assert_eq!((reason.step, &*reason.expected), (Some(1), "the block to end WITHIN 5 s"));
    assert!(fixture.journal.contains(&Record::Timer { name: "deadline_1".into(), change: TimerEvent::Expired }));
    assert_eq!(fixture.sent(Some(Purpose::Trigger)).len(), 1);
}

#[test]
fn a_branch_hears_what_another_causes() {
    let lines = |wait: &str| {
        format!(
            "PARALLEL {{ WAIT 60 s SET administrativeState (locked) }} AND {{ WAIT {wait} ON unit EXPECT NO EVENT stateChange }}"
        )
    };
    let judge = |wait| Fixture::new(&["delay 30 s EVENT stateChange"]).judge(&lines(wait));
    assert_eq!([judge("89 s"), judge("91 s")], [PASS, (Verdict::Fail, Some(Symptom::UnwantedEvent))]);
}

#[test]
fn a_rival_excuses_only_its_own_value() {
    catches("ignore SET level", "PARALLEL { SET level (1) } AND { SET level (2) }", Symptom::WrongValue);
    catches("ignore ADD slots (1)", "PARALLEL { ADD slots ({ 1 }) } AND { ADD slots ({ 2 }) }", Symptom::WrongValue);
    for lines in [
        "PARALLEL { ADD slots ({ 1 }) } AND { REMOVE slots ({ 1 }) }",
        "PARALLEL { SET level (99) EXPECT ERROR ANY } AND { SET level (2) }",
        "PARALLEL { CREATE unit AT /shelfId=1/unitId=5 ({}) EXPECT ANY } AND { CREATE unit AT /shelfId=1/unitId=5 ({}) EXPECT ANY }",
    ] {
        assert_eq!(Fixture::new(&[]).judge(lines), PASS, "{lines}");
    }
}

#[test]
fn teardown_undoes_a_branch_when_another_fails() {
    let (connect, teardown) = CONNECT.split_at(CONNECT.find("TEARDOWN").unwrap());
    let mut fixture = Fixture::new(&["ignore SET level"]);
    let lines = format!("PARALLEL {{ {connect} WAIT 1 s GET route }} AND {{ SET level (1) }} GET slots {teardown}");
    assert_eq!(fixture.judge(&lines), (Verdict::Fail, Some(Symptom::WrongValue)));
    let verbs: Vec<_> =
        fixture.sent(Some(Purpose::Trigger)).iter().map(|text| text.split(' ').nth(1).unwrap()).collect();
    assert_eq!(verbs, ["connect", "level", "disconnect"]);
}

#[test]
fn a_lost_association_ends_the_case_and_all_is_put_back() {
    for fault in ["abort SET level (1)", "crash SET level (1)"] {
        let mut fixture = Fixture::new(&[fault]);
        let before = fixture.simulator.inventory();
        let conclusion =
            fixture.run("PARALLEL { SET route ({ slot 3, port 3 }) WAIT 1 h } AND { WAIT 1 s SET level (1) }");
        assert_eq!((conclusion.judgement.verdict, conclusion.judgement.reasons[0].step), (Verdict::RigError, Some(3)));
        fixture.runner.carry_out_debts(&mut fixture.simulator.connect(), &mut fixture.journal).unwrap();
        assert_eq!(fixture.simulator.inventory(), before);
    }
}

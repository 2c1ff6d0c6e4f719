//! Runs on equipment that are killed, interrupted, starved of disk, or left without an answer.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, mpsc};

use itertools::Itertools;
use specline_element::{ModifyOperator, Request, Response, Service};

use crate::harness::{Lab, Outcome, PLAN, Rack, SPECLINE};

const RUN: &str = "run p.plan --target rack --out a";

/// Ten cases that make every kind of change. No two of their triggers are alike. No two connections share an end,
/// because one that is left to a person keeps its ends busy.
const NIGHT: &str = "
TEST set     SET level (1..2) EXPECT EVENT attributeValueChange
TEST add     ADD slots (SIZE 1) (4..5)
TEST connect COVER EACH  c: ACTION connect (fromTp /shelfId=2..3) (toTp /shelfId=7..8)
             TEARDOWN ACTION disconnect (c.fromTp)
TEST create  CREATE unit (slot 1) (port 1) (administrativeState locked) AT /shelfId=1/unitId=2
TEST by-name c: ACTION connect (fromTp /shelfId=4) (toTp /shelfId=9)  TEARDOWN ACTION disconnect (c.REPLY.xCon)
TEST series  RESTORE AFTER TEST  SET level (3..4)
";

/// What goes wrong in the middle of a run.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Mishap {
    Signal(&'static str),
    /// The runner is killed while it writes the record of a request.
    CutRecord,
    /// The element goes away until the run has ended.
    Outage,
    FullDisk,
    /// The association answers no more, but a new one does.
    Wedge,
}

impl Mishap {
    const INTERRUPT: Self = Self::Signal("-INT");
    const HANG_UP: Self = Self::Signal("-HUP");
    const KILL: Self = Self::Signal("-KILL");
}

/// Runs with a mishap at the `moment`-th request, before or after that is carried out. Gives what was carried out.
fn run_into(lab: &Lab, rack: &Rack, mishap: Mishap, moment: usize, is_after: bool) -> (Outcome, Vec<Request>) {
    let (done, (tell, told)) = (Arc::new(Mutex::new(vec![])), mpsc::channel::<u32>());
    let (log, mut requests) = (Arc::clone(&done), 0);
    rack.handle(move |request, carry_out| {
        requests += 1;
        let is_struck =
            mishap != Mishap::FullDisk && requests == moment || mishap == Mishap::Outage && requests > moment;
        let is_spared = !is_struck || [Mishap::INTERRUPT, Mishap::HANG_UP].contains(&mishap);
        let response = (is_spared || is_after && requests == moment).then(|| {
            log.lock().unwrap().push(request.clone());
            carry_out()
        });
        if is_struck && ![Mishap::Outage, Mishap::Wedge].contains(&mishap) {
            let signal = if let Mishap::Signal(signal) = mishap { signal } else { "-KILL" };
            Command::new("sh").args(["-c", &format!("kill {signal} {}", told.recv().unwrap())]).status().unwrap();
        }
        response.filter(|_| is_spared).unwrap_or(if mishap == Mishap::Wedge {
            Response::Silence
        } else {
            Response::Crash
        })
    });
    let limit =
        if mishap == Mishap::FullDisk { format!("trap '' XFSZ; ulimit -f {};", moment / 2 + 2) } else { "".into() };
    let mut command = lab.command("sh");
    command.args(["-c", &format!("{limit} exec \"$0\" {RUN}"), SPECLINE]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = command.spawn().unwrap();
    tell.send(child.id()).unwrap();
    let outcome = child.wait_with_output().unwrap().into();
    rack.handle(|_, carry_out| carry_out());
    if mishap == Mishap::CutRecord {
        let journal = lab.read("a/journal.jsonl");
        lab.write("a/journal.jsonl", &journal[..journal.len() - 9]);
    }
    (outcome, done.lock().unwrap().clone())
}

#[test]
#[ignore = "slow"]
fn after_a_mishap_nothing_is_lost_or_repeated_and_no_run_passes_on_a_changed_element() {
    try_mishaps(18);
}

#[test]
#[ignore = "slow"]
fn nothing_is_lost_or_repeated_in_200_seeded_mishaps() {
    try_mishaps(200);
}

fn try_mishaps(trials: u64) {
    let lab = Lab::with_card(NIGHT);
    let (whole, requests) = Rack::serve(&lab, "").observe(&lab, RUN);
    whole.ends(0, "10 passed");
    let ids = lab.cases("a").into_iter().map(|log| log.case.id).collect_vec();
    // The triggers that nothing else sends: restoring never adds, acts or names a new unit.
    let is_trigger = |request: &&Request| match &request.service {
        Service::Set(changes) => {
            matches!(changes[0].value.as_deref(), Some([2, 1, 1..=4]))
                || changes[0].operator == ModifyOperator::AddValues
        }
        Service::Create { .. } => !request.name.0.is_empty(),
        service => matches!(service, Service::Action { .. }),
    };
    assert_eq!(requests.iter().filter(is_trigger).count(), 13);
    let mut counts = BTreeMap::<&str, u64>::new();
    for seed in 0..trials {
        let (lab, mut random) = (Lab::with_card(NIGHT), fastrand::Rng::with_seed(seed));
        let mishaps =
            [Mishap::KILL, Mishap::Outage, Mishap::CutRecord, Mishap::FullDisk, Mishap::HANG_UP, Mishap::Wedge];
        let mishap = mishaps[seed as usize % mishaps.len()];
        let (moment, is_after) = (random.usize(1..=requests.len()), random.bool() && mishap != Mishap::CutRecord);
        let rack =
            Rack::serve(&lab, if mishap == Mishap::Wedge { "timeout = '1 s'\nreset = ['touch', 'reset']" } else { "" });
        let (before, trial) = (rack.objects(), format!("seed {seed}: {mishap:?} at {moment}"));
        let mut count = |what, holds: bool| *counts.entry(what).or_default() += u64::from(holds);
        let never_passes_if_changed = |outcome: &Outcome| {
            assert!(outcome.status != Some(0) || rack.objects() == before, "{trial}: {}", outcome.text);
        };
        // Another user's plan, in a folder of its own, knows the element only by its address.
        let elsewhere = Lab::with_card("SET route (slot 5..6) (port 1)");
        let run_elsewhere = || {
            let outcome = elsewhere
                .specline(&format!("run p.plan --target {}", rack.served.address.replace("127.0.0.1", "localhost")));
            never_passes_if_changed(&outcome);
            assert!(
                outcome.status == Some(0) || outcome.text.contains("is left changed by the run in"),
                "{trial}: {}",
                outcome.text
            );
            outcome.status == Some(0)
        };

        let (first, mut done) = run_into(&lab, &rack, mishap, moment, is_after);
        never_passes_if_changed(&first);
        // A hang-up during the last restore finds nothing left to stop.
        assert!(first.status != Some(0) || mishap == Mishap::HANG_UP, "{trial}: {}", first.text);
        assert!(!lab.path("reset").exists(), "{trial}");
        assert!(mishap != Mishap::HANG_UP || rack.objects() == before, "{trial}");
        count("left the element changed", rack.objects() != before);
        count("kept the second plan from starting", !run_elsewhere());
        // In half of the trials the other user puts it back, and the resumed run must not do so again. A journal that
        // is cut afterwards lacks what the element's file has, which no real kill can bring about.
        if random.bool() && mishap != Mishap::CutRecord {
            let (restored, more) = rack.observe(&elsewhere, &format!("restore {}", rack.served.address));
            never_passes_if_changed(&restored);
            done.extend(more);
        }
        let (second, more) = rack.observe(&lab, &format!("{RUN} --resume"));
        never_passes_if_changed(&second);
        done.extend(more);

        let cases = lab.cases("a");
        assert_eq!(
            cases.iter().map(|log| &log.case.id).collect_vec(),
            ids.iter().collect_vec(),
            "{trial}: {}",
            second.text
        );
        assert!(
            cases.iter().filter(|log| !log.judgement.verdict.is_acceptable()).count() <= 1,
            "{trial}: {}",
            second.text
        );
        let repeated = done.iter().filter(is_trigger).map(|request| format!("{request:?}")).duplicates().collect_vec();
        assert!(repeated.is_empty(), "{trial}: {repeated:?}");
        // An action that may have been carried out cannot be both kept from going twice and sure to be undone.
        let is_left_to_a_person = !run_elsewhere();
        assert_eq!(is_left_to_a_person, second.text.contains("--settled"), "{trial}: {}", second.text);
        assert!(!is_left_to_a_person || second.text.contains("ACTION"), "{trial}: {}", second.text);
        count("were left to a person", is_left_to_a_person);
        count("were still changed then", rack.objects() != before);
    }
    println!("of {trials} trials: {counts:#?}");
}

/// TEARDOWN lines of which a reading tells the outcome.
const READABLE: &str = "
TEST delete DELETE unit AT /shelfId=1/unitId=1
            TEARDOWN CREATE unit (slot 1) (port 1) (administrativeState locked) AT /shelfId=1/unitId=1
TEST create CREATE unit (slot 1) (port 1) (administrativeState locked) AT /shelfId=1/unitId=2
            TEARDOWN DELETE unit AT /shelfId=1/unitId=2
TEST set    SET level (1) TEARDOWN SET level (2)
";

#[test]
#[ignore = "slow"]
fn a_teardown_whose_outcome_can_be_read_is_carried_out_once_whenever_a_mishap_strikes() {
    let lab = Lab::with_card(READABLE);
    let rack = Rack::serve(&lab, "");
    // After a first run the unit is as its TEARDOWN creates it.
    let (whole, requests) = rack.observe(&lab, RUN);
    whole.ends(0, "3 passed");
    let before = rack.objects();
    let (kill, outage) = (Mishap::KILL, Mishap::Outage);
    let mishaps = [(kill, false), (kill, true), (outage, false), (outage, true), (Mishap::CutRecord, false)];
    let changes = requests.iter().positions(|request| !matches!(request.service, Service::Get(_)));
    for (index, (mishap, is_after)) in changes.cartesian_product(mishaps) {
        std::fs::remove_dir_all(lab.path("a")).unwrap();
        let (_, mut done) = run_into(&lab, &rack, mishap, index + 1, is_after);
        let (second, more) = rack.observe(&lab, &format!("{RUN} --resume"));
        done.extend(more);
        let trial = format!("{mishap:?} at {index}, after it: {is_after}: {}", second.text);
        assert_eq!(rack.objects(), before, "{trial}");
        assert!(!second.text.contains("TEARDOWN"), "{trial}");
        let lives = done.iter().filter(|request| matches!(request.service, Service::Create { .. } | Service::Delete));
        assert!(lives.map(|request| format!("{request:?}")).all_unique(), "{trial}");
    }
}

#[test]
fn teardown_lines_keep_their_order_when_the_link_drops_at_one() {
    let lab = Lab::with_card(
        "GET level AT /shelfId=1/unitId=1  TEARDOWN DELETE unit AT /shelfId=1/unitId=1
         TEARDOWN CREATE unit (slot 1) (port 1) (administrativeState locked) AT /shelfId=1/unitId=1",
    );
    let rack = Rack::serve(&lab, "");
    lab.specline("run p.plan --target rack").ends(0, "1 passed");
    let (before, mut has_dropped) = (rack.objects(), false);
    rack.handle(move |request, carry_out| match request.service {
        Service::Delete if !std::mem::replace(&mut has_dropped, true) => Response::Crash,
        _ => carry_out(),
    });
    assert!(!lab.specline(RUN).ends(3, "1 rig error").text.contains("by hand"));
    assert_eq!(rack.objects(), before);
}

#[test]
fn ctrl_c_or_a_hang_up_at_any_moment_leaves_the_rack_as_it_was() {
    for (moment, signal) in (1..42).step_by(3).zip([Mishap::INTERRUPT, Mishap::HANG_UP].into_iter().cycle()) {
        let lab = Lab::with_card(NIGHT);
        let rack = Rack::serve(&lab, "");
        let before = rack.objects();
        run_into(&lab, &rack, signal, moment, true).0.ends(3, "interrupted");
        assert_eq!(rack.objects(), before, "at {moment}");
    }
}

#[test]
fn a_run_under_nohup_outlasts_a_hang_up() {
    let lab = Lab::with_card(PLAN);
    let rack = Rack::serve(&lab, "");
    let (tell, told) = mpsc::channel::<u32>();
    rack.handle(move |_, carry_out| {
        if let Ok(process) = told.recv() {
            Command::new("sh").args(["-c", &format!("kill -HUP {process}")]).status().unwrap();
        }
        carry_out()
    });
    let child = lab
        .command("nohup")
        .arg(SPECLINE)
        .args(RUN.split(' '))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    tell.send(child.id()).unwrap();
    drop(tell);
    Outcome::from(child.wait_with_output().unwrap()).ends(0, "12 passed");
}

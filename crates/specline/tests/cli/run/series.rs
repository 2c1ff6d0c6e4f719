//! Series: cases that follow one another under `RESTORE AFTER TEST`.

use itertools::Itertools;
use specline_element::{CmipError, Element, Reply, Request, Response, Service};
use specline_run::record::Retry;

use crate::harness::{Lab, Rack};

pub(super) const RUN: &str = "run p.plan --target rack --out a";
/// Twelve cases, none of whose values the unit holds at first.
pub(super) const TWO_LINES: &str = "SET route (slot 2..3) (port 2..3)  SET level (1..3)";

pub(super) fn answer(refusal: Option<CmipError>) -> Response {
    Response::Replies(vec![Reply { refusal: refusal.map(Into::into), ..Reply::default() }], Default::default())
}

fn sets_level(request: &Request, level: u8) -> bool {
    matches!(&request.service, Service::Set(changes) if changes.iter().any(|change| change.value.as_deref() == Some(&[2, 1, level])))
}

#[test]
fn a_series_finds_the_faults_that_single_cases_find() {
    for fault in [
        "ignore SET level (2)",
        "corrupt SET route (slot 3)",
        "ignore SET route (slot 2) (port 3)",
        "refuse SET level (3)",
    ] {
        let failures = |setting: &str| {
            let lab = Lab::with_card(&format!("{setting} {TWO_LINES}"));
            lab.with_faults("run p.plan --out a", &[fault]).ends(1, "failed");
            let failed = lab.cases("a").into_iter().filter(|log| !log.judgement.verdict.is_acceptable());
            failed
                .inspect(|log| assert!(log.judgement.retry.as_ref().is_none_or(|retry| retry.fails_alone)))
                .map(|log| log.case.id)
                .collect_vec()
        };
        assert_eq!(failures("RESTORE AFTER TEST"), failures(""), "{fault}");
    }
}

#[test]
fn a_case_that_fails_only_after_its_predecessor_says_so() {
    let lab = Lab::with_card("RESTORE AFTER TEST  SET level (1..5)");
    let rack = Rack::serve(&lab, "");
    let (before, mut written) = (rack.objects(), vec![]);
    // It ignores a 4 that comes after a 2 and a 3.
    rack.handle(move |request, carry_out| {
        written.extend((1..=7).find(|&level| sets_level(request, level)));
        if sets_level(request, 4) && written.ends_with(&[2, 3, 4]) { answer(None) } else { carry_out() }
    });
    lab.specline(RUN).ends(1, "4 passed, 1 failed");
    let ids = lab.cases("a").into_iter().map(|log| log.case.id).collect_vec();
    assert_eq!(lab.cases("a")[3].judgement.retry, Some(Retry { predecessor: ids[2].clone(), fails_alone: false }));
    assert_eq!(rack.objects(), before);

    // Each way to repeat it has its whole series.
    let span = format!("--case {}..{}", ids[0], ids[3]);
    assert!(lab.read("a/report.html").contains(&span));
    lab.specline(&format!("report a --case {} --bundle b", ids[3])).ends(0, "the bundle");
    for again in [&format!("p.plan {span}"), "p.plan --failed a", "b/case.trig --lab lab.toml"] {
        lab.specline(&format!("run {again} --target rack")).ends(1, "3 passed, 1 failed");
    }
    lab.specline(&format!("run p.plan --target rack --case {} --out alone", ids[3])).ends(0, "1 passed");
    lab.specline("report a alone --out both").ends(0, "4 passed, 1 failed");
    lab.specline("diff a alone").ends(1, "failed before, now not judged: 1");

    lab.specline("run p.plan --test p/p").ends(0, "5 passed");
    lab.write("p.plan", lab.read("p.plan").replace("1..5", "1..3"));
    lab.specline("run p.plan --failed a").ends(0, "leaves out 1 case that went wrong");
}

#[test]
fn a_conforming_element_passes_every_kind_of_case_in_a_series() {
    let lab = Lab::with_card(
        "RESTORE AFTER TEST
         TEST events   SET level (1..2) EXPECT EVENT attributeValueChange  SET route (slot 2..3) (port 2)
         TEST reading  GET level EXPECT VALUE (7)  SET level (1..2)
         TEST quiet    SET level (7) EXPECT NO EVENT attributeValueChange WITHIN 20 ms  SET level (1..2)
         TEST others   SET route (slot 2) (port 2) EXPECT OBJECT (level 7)  SET level (1..2)
         TEST members  ADD slots (SIZE 1) (1..5)
         TEST objects  CREATE unit (slot 1..2) (port 1) (administrativeState locked) AT /shelfId=1/unitId=2
         TEST checks   SETUP WAIT 0 s EXPECT OBJECT ON unit (level 7)  SET level (1..2)
         TEST actions  SET level (1..2)  c: ACTION connect (fromTp /shelfId=2) (toTp /shelfId=9)  TEARDOWN ACTION disconnect (c.fromTp)",
    );
    let rack = Rack::serve(&lab, "");
    let before = rack.objects();
    lab.specline(RUN).ends(0, "21 passed");
    assert_eq!(rack.objects(), before);
    lab.specline("expand p.plan").ends(0, "written");
    assert!(lab.read("generated/p/tests.rs").contains("SUITE.batch"));
    assert!(lab.read("generated/p/p.trig").contains("TEST events RESTORE AFTER TEST"));
    lab.specline("run generated/p/p.trig").ends(0, "21 passed");
}

#[test]
fn a_series_that_cannot_be_put_back_fails_the_run() {
    let lab = Lab::with_card("TEST a RESTORE AFTER TEST SET level (1..2)  TEST b GET level");
    let rack = Rack::serve(&lab, "");
    rack.handle(|request, carry_out| if sets_level(request, 7) { answer(None) } else { carry_out() });
    lab.specline(RUN).ends(1, "to set level of /shelfId=1/unitId=1 back to 7").ends(1, "2 passed, 1 not run");
    lab.specline("report a").ends(0, "has not put everything back");
    lab.specline("diff a a").ends(1, "has not put the element back");
}

#[test]
fn a_series_does_not_hide_a_refusal_that_changes_something() {
    let lab = Lab::with_card("RESTORE AFTER TEST  VALUES RIGHT, INVALID  COVER EACH  SET level");
    let rack = Rack::serve(&lab, "");
    let mut last_taken = None;
    // When it refuses a value, it stores the last trigger that it took.
    let by_hand = rack.manager();
    rack.handle(move |request, carry_out| {
        let response = carry_out();
        match (&request.service, &response) {
            (Service::Set(_), Response::Replies(replies, _)) if replies[0].refusal.is_some() => {
                if let Some(taken) = &last_taken {
                    let _ = by_hand.connect().submit(taken);
                }
            }
            (Service::Set(_), _) if !sets_level(request, 7) => last_taken = Some(request.clone()),
            _ => {}
        }
        response
    });
    lab.specline(&format!("{RUN} --allow invalid")).ends(1, "wrong-value");
}

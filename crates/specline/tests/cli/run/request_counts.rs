//! How many requests a run costs. It saves some by combining attributes and by filters, if the agent allows that.

use itertools::Itertools;
use specline_element::{CmipError, Request, Scope, Service};

use super::series::{RUN, TWO_LINES, answer};
use crate::harness::{Lab, Rack};

#[test]
fn a_case_of_two_changes_costs_six_requests_and_in_a_series_four() {
    // Beyond the cases' own: finding the object and the first saves; in a series also the one restore and its check.
    for (setting, due) in [("", 12 * 6 + 3), ("RESTORE AFTER TEST", 12 * 4 + 5)] {
        let lab = Lab::with_card(&format!("{setting} {TWO_LINES}"));
        let rack = Rack::serve(&lab, "");
        let before = rack.objects();
        let (outcome, requests) = rack.observe(&lab, RUN);
        outcome.ends(0, "12 passed");
        assert_eq!(requests.len(), due);
        assert_eq!(rack.objects(), before);
    }
}

#[test]
fn an_element_that_takes_one_attribute_at_a_time_is_served_so() {
    let lab = Lab::with_card(TWO_LINES);
    let rack = Rack::serve(&lab, "");
    let (before, (tell, told)) = (rack.objects(), std::sync::mpsc::channel());
    rack.handle(move |request, carry_out| match &request.service {
        Service::Set(changes) if changes.len() > 1 => {
            tell.send(()).unwrap();
            answer(Some(CmipError::ComplexityLimitation))
        }
        _ => carry_out(),
    });
    lab.specline(RUN).ends(0, "12 passed");
    assert_eq!((rack.objects(), told.try_iter().count()), (before, 1));
}

#[test]
fn an_attribute_that_cannot_be_read_does_not_fail_the_line_before_it() {
    let lab = Lab::with_card(TWO_LINES);
    lab.with_faults("run p.plan --out a", &["refuse GET level"]).ends(1, "12 failed");
    assert!(lab.cases("a").iter().all(|log| log.judgement.reasons[0].step == Some(1)));
}

#[test]
fn objects_are_found_once_for_a_run_and_by_a_filter_where_the_agent_takes_one() {
    let tests = (1..=3).map(|n| {
        format!("TEST set{n} SET level ({n})  TEST act{n} ACTION connect (fromTp /shelfId={n}) (toTp /shelfId=9{n})\n")
    });
    let plan = tests.collect::<String>();
    let scoped = |requests: Vec<Request>| {
        requests
            .iter()
            .filter(|request| request.scope != Scope::BaseObject)
            .map(|request| request.filter.is_some())
            .collect_vec()
    };
    for (settings, is_filtered) in [("", true), ("units = ['multipleObjectSelection', 'multipleReply']", false)] {
        let lab = Lab::with_card(&plan);
        lab.write("q.plan", lab.read("p.plan").replace("/shelfId=", "/shelfId=1/unitId="));
        let (outcome, requests) = Rack::serve(&lab, settings).observe(&lab, "run p.plan q.plan --target rack");
        outcome.ends(0, "12 passed");
        assert_eq!(scoped(requests), [is_filtered]);
    }
}

#[test]
fn an_agent_that_mishandles_the_filter_still_has_its_objects_found() {
    for response in [answer(Some(CmipError::InvalidFilter)), answer(None)] {
        let lab = Lab::with_card("SET level (1..2)");
        let rack = Rack::serve(&lab, "");
        rack.handle(move |request, carry_out| if request.filter.is_some() { response.clone() } else { carry_out() });
        lab.specline(RUN).ends(0, "2 passed");
    }
}

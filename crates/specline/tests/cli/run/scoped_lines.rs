//! Lines with `SCOPE` and `FILTER`: what they select, what they catch, and that their changes are put back.

use specline_element::{Element, Request, Response, Scope, Service};

use crate::harness::{Lab, Rack, request};

/// Three units, whose thresholds are 5, 6 and 7. The first has two counters.
const SHELF: &str = "
    SETUP SET degradeThreshold (5) AT /multiplexerId=1/msiFpId=1
    SETUP GET degradeThreshold AT /multiplexerId=1/msiFpId=2
    SETUP SET degradeThreshold (7) AT /multiplexerId=1/msiFpId=3
    SETUP CREATE errorCounter (monitoredPort 1) (granularity oneDay) AT /multiplexerId=1/msiFpId=1/errorCounterId=1
    SETUP CREATE errorCounter (monitoredPort 2) (granularity oneDay) AT /multiplexerId=1/msiFpId=1/errorCounterId=2";

const UNITS: &str = "SCOPE firstLevelOnly OF multiplexer";
const SUBTREE: &str = "SCOPE wholeSubtree OF multiplexer";
const SECOND: &str = "AT /multiplexerId=1/msiFpId=2";

fn on_the_shelf(lines: &str) -> Lab {
    let lab = Lab::with_example_definitions();
    let lines = lines.replace("$UNITS", UNITS).replace("$SUBTREE", SUBTREE).replace("$SECOND", SECOND);
    lab.write("p.plan", format!("USE \"gdmo\"\n{SHELF}\n{lines}"));
    lab
}

fn ends(lines: &str, faults: &[&str], status: i32, words: &str) {
    let faults: Vec<_> = faults.iter().map(|fault| fault.replace("$SECOND", SECOND)).collect();
    let faults: Vec<_> = faults.iter().map(String::as_str).collect();
    on_the_shelf(lines).with_faults("run p.plan --out out", &faults).ends(status, words);
}

#[test]
fn each_scope_selects_its_levels() {
    for (scope, count) in [
        ("wholeSubtree", 6),
        ("firstLevelOnly", 3),
        ("individualLevels 0", 1),
        ("individualLevels : 2", 2),
        ("individualLevels 3", 0),
        ("baseToNthLevel 1", 4),
    ] {
        let line = |count| format!("GET objectClass ON top SCOPE {scope} OF multiplexer EXPECT {count} SELECTED");
        ends(&line(count), &[], 0, "1 passed");
        ends(&line(count + 1), &[], 1, &format!("{count} selected"));
    }
}

#[test]
fn quantities_count_the_objects_that_match() {
    for (expectation, holds) in [
        ("SOME VALUE (7)", true),
        ("SOME VALUE (8)", false),
        ("NONE VALUE (8)", true),
        ("NONE VALUE (7)", false),
        ("ALL VALUE (5..7)", true),
        ("ALL VALUE (5..6)", false),
        ("VALUE (5..6)", false),
        ("2 VALUE (5..6)", true),
        ("1 VALUE (5..6)", false),
        ("2..MAX SELECTED", true),
        ("0..2 SELECTED", false),
        ("1 OBJECT (msiFpId 3) (degradeThreshold 7)", true),
        ("SOME OBJECT (msiFpId 2) (degradeThreshold 7)", false),
        ("SOME ERROR ANY", false),
    ] {
        let lines = format!("GET degradeThreshold $SUBTREE EXPECT {expectation}");
        if holds { ends(&lines, &[], 0, "1 passed") } else { ends(&lines, &[], 1, expectation) }
    }
}

#[test]
fn a_line_that_selects_nothing_does_not_pass_unless_it_says_so() {
    let line = "GET degradeThreshold $UNITS FILTER degradeThreshold > 7";
    ends(line, &[], 1, "1 blocked");
    ends(&format!("{line} EXPECT ALL VALUE (8)"), &[], 1, "1 blocked");
    ends(&format!("{line} EXPECT NONE SELECTED"), &[], 0, "1 passed");
}

#[test]
fn a_wrong_selection_fails_with_no_expectation_written() {
    for (line, subject) in [
        ("GET degradeThreshold", "GET degradeThreshold"),
        ("SET degradeThreshold (9)", "SET degradeThreshold"),
        ("ACTION selfTest (depth quick) (keepTraffic TRUE)", "ACTION selfTest"),
    ] {
        let lines = |filter| format!("{line} $UNITS FILTER {filter}");
        ends(&lines("degradeThreshold >= 6"), &[], 0, "1 passed");
        ends(&lines("degradeThreshold >= 6"), &[&format!("overlook {subject} $SECOND")], 1, "msiFpId=2 did not answer");
        ends(&lines("degradeThreshold > 6"), &[&format!("overreach {subject} $SECOND")], 1, "msiFpId=2 answered");
    }
}

#[test]
fn each_selected_object_is_read_back() {
    let line = "SET degradeThreshold (9) $UNITS";
    ends(line, &["ignore SET degradeThreshold (9) $SECOND"], 1, "6, at /multiplexerId=1/msiFpId=2");
    ends(line, &["refuse SET degradeThreshold (9) $SECOND"], 1, "invalidAttributeValue");
    let counted = format!("{line} EXPECT 1 ERROR invalidAttributeValue EXPECT 2 VALUE (9)");
    ends(&counted, &["refuse SET degradeThreshold (9) $SECOND"], 0, "1 passed");
    ends(&counted, &[], 1, "0 of 3");
    for count in ["SOME VALUE (9)", "NONE VALUE (5)"] {
        ends(&format!("{line} EXPECT {count}"), &["ignore SET degradeThreshold (9) $SECOND"], 1, "1 failed");
    }
    ends(&format!("{line} FILTER FALSE EXPECT NONE VALUE (5)"), &[], 1, "1 blocked");
    ends("SET degradeThreshold (6) $UNITS FILTER msiFpId = 2", &[], 1, "changed nothing");
}

#[test]
fn a_delete_takes_only_the_selected_objects_of_its_class() {
    let lines = "DELETE errorCounter $SUBTREE FILTER monitoredPort = 2 EXPECT 1 SELECTED
        GET monitoredPort $SUBTREE EXPECT 1 SELECTED EXPECT VALUE (1)";
    ends(lines, &[], 0, "1 passed");
    ends(lines, &["overreach DELETE errorCounter"], 1, "errorCounterId=1 answered");
    let on_second = "ignore DELETE errorCounter AT /multiplexerId=1/msiFpId=1/errorCounterId=2";
    ends(lines, &[on_second], 1, "it is there");
}

#[test]
fn a_filter_alone_makes_a_change_conditional() {
    let lines = "SET degradeThreshold (9) $SECOND FILTER degradeThreshold = 6
        SET degradeThreshold (8) $SECOND FILTER degradeThreshold = 6 EXPECT NONE SELECTED
        GET degradeThreshold $SECOND EXPECT VALUE (9)";
    ends(lines, &[], 0, "1 passed");
    ends(lines, &["overreach SET degradeThreshold (8)"], 1, "msiFpId=2 answered");
}

#[test]
fn a_label_names_the_only_selected_object() {
    ends("u: GET msiFpId $UNITS FILTER degradeThreshold = 7\nGET msiFpId AT u EXPECT VALUE (3)", &[], 0, "1 passed");
    ends("u: GET msiFpId $UNITS\nGET msiFpId AT u", &[], 1, "one name at u");
}

#[test]
fn a_refusal_must_come_and_change_nothing() {
    ends("GET msiFpId $UNITS FILTER t4SquelchLevel >= prc EXPECT ERROR invalidFilter", &[], 0, "1 passed");
    ends("GET msiFpId $UNITS EXPECT ERROR invalidFilter", &[], 1, "1 failed");
    ends("SET degradeThreshold (3) $UNITS EXPECT ERROR ANY", &[], 0, "1 passed");
    ends("SET degradeThreshold (3) $UNITS EXPECT ERROR ANY", &["accept SET degradeThreshold $SECOND"], 1, "1 failed");
    ends("SET degradeThreshold (3) $UNITS FILTER FALSE EXPECT ERROR ANY", &[], 1, "selects no object");
}

#[test]
fn over_a_socket_every_change_is_put_back_even_one_that_went_too_far() {
    let lab = on_the_shelf(
        "SET t4SelectedReference (line1 | line2) $UNITS FILTER msiFpId IN (1 | 3)
        ADD maskedDefects ({ msAis }) $SUBTREE
        ACTION selfTest (depth quick) (keepTraffic TRUE) $UNITS EXPECT 3 SELECTED
        GET msiFpId $UNITS FILTER msiFpId = 9 EXPECT NONE SELECTED
        SET t4SquelchLevel (prc) $SECOND FILTER msiFpId = 9 EXPECT NONE SELECTED
        DELETE errorCounter SCOPE firstLevelOnly OF msiFp AT /multiplexerId=1/msiFpId=1",
    );
    for (faults, status) in [(&["--fault", "overreach SET t4SelectedReference"][..], 1), (&[], 0)] {
        let served = lab.simulate("p.plan", faults);
        let before = lab.state_of(&served);
        lab.run("p.plan", &served.address, &["--allow", "create,delete,action"]).has_status(status);
        assert_eq!(lab.state_of(&served), before);
    }
    lab.specline("audit out/wire.pcap --use gdmo").has_status(0);
}

#[test]
fn a_script_keeps_the_line_and_its_id() {
    let lab = on_the_shelf("TEST t GET userLabel ON multiplexer SCOPE baseToNthLevel 2 OF multiplexer
        FILTER userLabel STARTS-WITH \"a\" ENDS-WITH \"b\" OR NOT (msiFpId < 2 AND objectClass = msiFp) EXPECT 0..1 SELECTED");
    let script = lab.specline("expand p.plan --print trig").success();
    lab.write("p.trig", &script);
    let ids = |input| {
        lab.specline(&format!("run {input} --out {input}.out")).has_status(0);
        lab.cases(&format!("{input}.out")).into_iter().map(|case| case.case.id).collect::<Vec<_>>()
    };
    assert_eq!(ids("p.trig"), ids("p.plan"));
    lab.write("q.trig", script.replace("baseToNthLevel 2", "baseToNthLevel 3"));
    assert_ne!(ids("q.trig").last(), lab.cases("p.plan.out").last().map(|case| &case.case.id));
}

#[test]
fn no_export_takes_a_scoped_line_for_one_that_goes_to_its_base_object() {
    let lab = on_the_shelf("DELETE errorCounter SCOPE firstLevelOnly OF msiFp $SECOND");
    for command in ["expand p.plan --print jsonl", "export p.plan --to csv", "export p.plan --to tcl"] {
        lab.specline(command).ends_with_all(0, &["scoped-delete", "SCOPE firstLevelOnly OF msiFp"]);
    }
    lab.specline("export p.plan --to html").ends_with_all(0, &["SCOPED-DELETE", "SCOPE firstLevelOnly OF msiFp"]);
    lab.specline("export p.plan --to ttcn3 --out ttcn3").ends(2, "cannot be written in TTCN-3");
}

/// A rack with one unit, whose agent takes each scope for the one that `mistake` gives.
fn with_wrong_scopes(lab: &Lab, mistake: fn(Scope) -> Scope) -> Rack {
    let rack = Rack::serve(lab, "");
    let mut element = rack.manager().connect();
    rack.handle(move |request, _| {
        let request = Request { scope: mistake(request.scope), ..request.clone() };
        Response::Replies(element.submit(&request).unwrap(), Default::default())
    });
    rack
}

#[test]
fn an_agent_that_gets_a_scope_wrong_fails() {
    let lab = Lab::with_card("GET objectClass ON top SCOPE firstLevelOnly OF shelf AT /shelfId=1");
    let _rack = with_wrong_scopes(&lab, |scope| if scope == Scope::Level(1) { Scope::BaseToLevel(1) } else { scope });
    lab.run("p.plan", "rack", &[]).ends(1, "/shelfId=1 answered");
}

#[test]
fn a_change_that_the_answer_hides_is_found_and_put_back() {
    let lab =
        Lab::with_card("SET level (2) SCOPE firstLevelOnly OF shelf AT /shelfId=1 FILTER FALSE EXPECT NONE SELECTED");
    let rack = Rack::serve(&lab, "");
    let before = rack.objects();
    let mut element = rack.manager().connect();
    rack.handle(move |request, carry_out| {
        if request.is_scoped() && matches!(request.service, Service::Set(_)) {
            element.submit(&Request { filter: None, ..request.clone() }).unwrap();
        }
        carry_out()
    });
    lab.run("p.plan", "rack", &[]).ends(1, "level still");
    assert_eq!(rack.objects(), before);
}

#[test]
fn an_object_that_changes_between_two_requests_is_not_held_against_the_agent() {
    let lab =
        Lab::with_card("GET level SCOPE firstLevelOnly OF shelf AT /shelfId=1 FILTER level = 3 EXPECT 0..1 SELECTED");
    let rack = Rack::serve(&lab, "");
    let change = request("SET level AT /shelfId=1/unitId=1 (3)");
    let mut element = rack.manager().connect();
    rack.handle(move |request, carry_out| {
        if request.filter.is_some() {
            element.submit(&change).unwrap();
        }
        carry_out()
    });
    lab.run("p.plan", "rack", &[]).ends(0, "1 passed");
}

#[test]
fn a_target_with_no_filters_is_skipped_and_gets_no_trigger() {
    let lab = Lab::with_card("SET level (2) SCOPE firstLevelOnly OF shelf AT /shelfId=1");
    let rack = Rack::serve(&lab, "units = ['multipleObjectSelection', 'multipleReply']");
    let (outcome, requests) = rack.observe(&lab, "run p.plan --target rack");
    outcome.ends(1, "1 skipped");
    assert!(requests.iter().all(|request| matches!(request.service, Service::Get(_))));
}

#[test]
fn mistakes_are_refused_with_their_cause() {
    for (line, words) in [
        ("GET msiFpId SCOPE subtree OF multiplexer", "expected `wholeSubtree`"),
        ("GET msiFpId SCOPE wholeSubtree", "`OF` and the class of the base object"),
        ("GET msiFpId $UNITS $UNITS", "`SCOPE` twice"),
        ("GET msiFpId FILTER t4SquelchLevel >= prc", "needs MATCHES FOR ORDERING"),
        ("GET msiFpId EXPECT SOME VALUE (1)", "only a line with `SCOPE` or `FILTER`"),
        ("GET msiFpId $UNITS EXPECT ALL SELECTED", "could not fail"),
        ("GET msiFpId $UNITS EXPECT 0..MAX SELECTED", "could not fail"),
        ("GET msiFpId $UNITS EXPECT 3..2 SELECTED", "not less than the first"),
        ("GET msiFpId $UNITS EXPECT SOME EVENT stateChange", "a quantity counts"),
        ("CREATE errorCounter $UNITS", "takes no `SCOPE` or `FILTER`"),
        ("DELETE top $SUBTREE", "DELETE needs `AT`"),
        ("PARALLEL { GET msiFpId $UNITS } AND { GET msiFpId }", "cannot stand in a `PARALLEL` block"),
    ] {
        on_the_shelf(line).specline("count p.plan").ends(2, words);
    }
}

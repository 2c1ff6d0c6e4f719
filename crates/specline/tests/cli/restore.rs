//! When a run leaves an element changed, later runs refuse to start on it, and `restore` puts it back.

use itertools::Itertools;
use specline_element::{CmipError, Reply, Request, Response, Service};

use crate::harness::{Lab, Rack};

const RUN: &str = "run p.plan --target rack --out a";
const RESTORE: &str = "restore rack --lab lab.toml";
const CONNECT: &str =
    "c: ACTION connect (fromTp /shelfId=2) (toTp /shelfId=9)  TEARDOWN ACTION disconnect (c.REPLY.xCon)";

/// Has the rack refuse the requests that `is_meant` picks.
fn refuse(rack: &Rack, is_meant: fn(&Service) -> bool) {
    rack.handle(move |request, carry_out| {
        if is_meant(&request.service) {
            Response::Replies(
                vec![Reply { refusal: Some(CmipError::AccessDenied.into()), ..Reply::default() }],
                Default::default(),
            )
        } else {
            carry_out()
        }
    });
}

fn is_back_to_seven(service: &Service) -> bool {
    matches!(service, Service::Set(changes) if changes[0].value.as_deref() == Some(&[2, 1, 7]))
}

fn is_disconnect(service: &Service) -> bool {
    matches!(service, Service::Action { action, .. } if specline_gdmo::m3100::DISCONNECT.is(action))
}

/// A rack on which a run of `plan` has failed to undo its change, and which refuses nothing any more.
fn left_changed(plan: &str, is_refused: fn(&Service) -> bool) -> (Lab, Rack) {
    let lab = Lab::with_card(plan);
    let rack = Rack::serve(&lab, "");
    refuse(&rack, is_refused);
    lab.specline(RUN).ends(1, &format!("`{RESTORE}` puts it back"));
    rack.handle(|_, carry_out| carry_out());
    (lab, rack)
}

/// Another user, whose definitions share nothing with the card's but X.721.
fn stranger() -> Lab {
    let lab = Lab::with_card("");
    lab.write("other.gdmo", "Other DEFINITIONS ::= BEGIN END");
    lab.write("p.plan", "USE \"other.gdmo\" WAIT 0 s ON top AT /\"X.721\":systemId=1 EXPECT NO OBJECT");
    lab
}

#[test]
fn no_run_starts_on_a_changed_element_until_it_is_restored() {
    for (plan, is_refused, task) in [
        ("SET level (1)", is_back_to_seven as fn(&Service) -> bool, "set level of /shelfId=1/unitId=1 back to 7"),
        (CONNECT, is_disconnect, "send TEARDOWN ACTION disconnect ON unit AT /shelfId=1/unitId=1"),
        (
            "CREATE unit (slot 1) (port 1) (administrativeState locked)",
            |service| *service == Service::Delete,
            "delete /shelfId=1/unitId=2",
        ),
    ] {
        let (lab, rack) = left_changed(plan, is_refused);
        let (other, address) = (stranger(), &rack.served.address);
        let run = format!("run p.plan --target {address}");
        for _ in 0..2 {
            let (outcome, requests) = rack.observe(&other, &run);
            outcome.ends(3, task).ends(3, &format!("the run in {}", lab.path("a").canonicalize().unwrap().display()));
            assert!(requests.iter().all(|request| matches!(request.service, Service::Get(_))));
        }
        assert!(!other.path("runs").exists());
        other.specline(&format!("restore {address} --dry-run")).ends(1, task);
        other.specline(&format!("restore {address}")).ends(0, &format!("done:\n  {task}"));
        assert_eq!(rack.objects(), Rack::serve(&Lab::with_card(""), "").objects());
        other.specline(&run).ends(0, "1 passed");
        other.specline(&format!("restore {address}")).ends(0, "nothing is left changed");
    }
}

#[test]
fn what_is_no_longer_true_is_dropped() {
    let (lab, rack) = left_changed("SET level (1)", is_back_to_seven);
    rack.change_by_hand("SET level AT /shelfId=1/unitId=1 (2)");
    lab.specline("run p.plan --target rack").ends(3, "back to 7 (it holds 2)");
    rack.change_by_hand("SET level AT /shelfId=1/unitId=1 (7)");
    lab.specline("run p.plan --target rack").ends(0, "no longer needed").ends(0, "1 passed");
}

#[test]
fn what_cannot_be_read_is_not_dropped() {
    let (lab, rack) = left_changed("SET level (1)", is_back_to_seven);
    refuse(&rack, |_| true);
    lab.specline("run p.plan --target rack").ends(3, "it cannot be read");
    lab.specline(RESTORE).ends(1, "--settled");
    rack.handle(|_, _| Response::Crash);
    lab.specline("run p.plan --target rack").ends(3, "back to 7").ends(3, "cannot be looked at now");
}

#[test]
fn a_card_that_is_away_for_a_moment_is_still_owed_its_value() {
    let (lab, rack) = left_changed("SET level (1)", is_back_to_seven);
    let absent = Reply { refusal: Some(CmipError::NoSuchObjectInstance.into()), ..Reply::default() };
    rack.handle(move |_, _| Response::Replies(vec![absent.clone()], Default::default()));
    lab.specline("run p.plan --target rack").ends(3, "noSuchObjectInstance");
    rack.handle(|_, carry_out| carry_out());
    lab.specline("run p.plan --target rack").ends(3, "back to 7 (it holds 1)");
}

#[test]
fn a_trigger_that_is_carried_out_after_its_timeout_is_noticed() {
    let lab = Lab::with_card("SET level (1)");
    let rack = Rack::serve(&lab, "timeout = '300 ms'");
    let is_set = |request: &Request| matches!(request.service, Service::Set(_));
    rack.handle(move |request, carry_out| if is_set(request) { Response::Silence } else { carry_out() });
    lab.specline(RUN).ends(3, "1 rig error");
    rack.handle(|_, carry_out| carry_out());
    rack.change_by_hand("SET level AT /shelfId=1/unitId=1 (1)");
    lab.specline("run p.plan --target rack").ends(3, "back to 7 (it holds 1)");
    lab.specline(RESTORE).ends(0, "is as it was");
}

#[test]
fn a_closing_check_that_cannot_see_an_action_does_not_excuse_its_teardown() {
    let check = "WAIT 0 s EXPECT OBJECT ON unit (level 7)";
    // In the second, the check reads an attribute that the action is about, but a SET alone puts that back.
    let with_set = CONNECT.replace("TEARDOWN", "EXPECT OBJECT (level 7)  TEARDOWN SET level (7)  TEARDOWN");
    for lines in [CONNECT, &with_set] {
        let (lab, rack) = left_changed(&format!("SETUP {check} {lines} TEARDOWN {check}"), is_disconnect);
        lab.specline("run p.plan --target rack").ends(3, "send TEARDOWN ACTION disconnect");
        lab.specline(RESTORE).ends(0, "is as it was");
        assert_eq!(rack.objects(), Rack::serve(&lab, "").objects());
    }
}

#[test]
fn what_a_teardown_creates_in_place_of_a_deleted_object_stays() {
    let create = "TEARDOWN CREATE unit (slot 1) (port 1) (administrativeState locked)";
    for name in ["", "AT /shelfId=1/unitId=1", "AT /shelfId=1/unitId=2"] {
        let lab = Lab::with_card(&format!("DELETE unit AT /shelfId=1/unitId=1 {create} {name}"));
        lab.specline("run p.plan").ends(0, "1 passed");
        let rack = Rack::serve(&lab, "");
        let before = rack.objects().objects.len();
        lab.specline(RUN).ends(0, "1 passed");
        assert_eq!(rack.objects().objects.len(), before);
    }
}

const SET_ROUTE: &str = "SET route AT /shelfId=1/unitId=1 ({ slot 2, port 2 })";
const SET_LEVEL: &str = "SET level AT /shelfId=1/unitId=1 (5)";
const SET_SLOTS: &str = "ADD slots AT /shelfId=1/unitId=1 ({ 4 })";

#[test]
fn attributes_are_put_back_though_writing_one_changes_another() {
    let lines = [
        "SET route AT /shelfId=1/unitId=1 (slot 3) (port 3)",
        "SET level AT /shelfId=1/unitId=1 (1)",
        "ADD slots AT /shelfId=1/unitId=1 (SIZE 1) (3)",
        "CREATE unit AT /shelfId=1/unitId=2 (slot 1) (port 1) (administrativeState locked)",
    ];
    for order in lines.into_iter().permutations(lines.len()) {
        let lab = Lab::with_card(&order.join("\n"));
        let rack = Rack::serve(&lab, "");
        let before = rack.objects();
        rack.add_side_effects(&[(SET_ROUTE, SET_LEVEL), (SET_LEVEL, SET_SLOTS)]);
        lab.specline(RUN).ends(0, "1 passed");
        assert_eq!(rack.objects(), before, "{order:?}");
    }
}

#[test]
fn attributes_that_keep_changing_one_another_are_left_changed() {
    let lab = Lab::with_card("SET route (slot 3) (port 3)  SET level (1)");
    let rack = Rack::serve(&lab, "");
    rack.add_side_effects(&[(SET_ROUTE, SET_LEVEL), (SET_LEVEL, SET_ROUTE)]);
    lab.specline(RUN).ends(1, "left changed");
}

#[test]
fn restore_keeps_an_attribute_right_that_its_own_writing_changes() {
    let lab = Lab::with_card("SET route (slot 3) (port 3)  SET level (1)");
    let rack = Rack::serve(&lab, "");
    let (before, mut sets) = (rack.objects(), 0);
    rack.handle(move |request, carry_out| {
        sets += usize::from(matches!(request.service, Service::Set(_)));
        if sets > 1 { Response::Crash } else { carry_out() }
    });
    lab.specline(RUN).ends(3, "left changed");
    rack.add_side_effects(&[(SET_ROUTE, SET_LEVEL)]);
    assert!(!lab.specline("run p.plan --target rack").ends(3, "set route").text.contains("set level"));
    lab.specline(RESTORE).ends(0, "is as it was");
    assert_eq!(rack.objects(), before);
}

#[test]
fn a_teardown_that_is_seen_not_to_have_worked_stays_owed() {
    let delete = "DELETE unit AT /shelfId=1/unitId=1";
    let create =
        |slot| format!("CREATE unit (slot {slot}) (port 1) (administrativeState locked) AT /shelfId=1/unitId=1");
    let lab = Lab::with_card(&format!("{delete} TEARDOWN {}", create(1)));
    let rack = Rack::serve(&lab, "");
    rack.handle(|request, carry_out| match request.service {
        Service::Create { .. } => Response::Replies(vec![Reply::default()], Default::default()),
        _ => carry_out(),
    });
    lab.specline(RUN).ends(1, "left changed");
    lab.specline(&format!("{RESTORE} --dry-run")).ends(1, "send TEARDOWN CREATE unit");

    // The case's own object is no substitute for the one that it deleted.
    let lab = Lab::with_card(&format!("{delete} {} TEARDOWN {}", create(2), create(1)));
    let _rack = Rack::serve(&lab, "");
    lab.specline(RUN).ends(1, "left changed");
    lab.specline(RESTORE).ends(1, "by hand: delete the case's own object");
}

#[test]
fn a_person_can_say_that_it_is_settled_and_resuming_then_leaves_it_alone() {
    let (lab, rack) = left_changed("SET level (1..2)", is_back_to_seven);
    let (outcome, requests) = rack.observe(&lab, &format!("{RESTORE} --settled"));
    outcome.ends(0, "back to 7").ends(0, "may start again");
    assert_eq!(requests, []);
    let settled = rack.objects();
    lab.specline(&format!("{RUN} --resume")).ends(1, "1 passed, 1 failed");
    assert_eq!(rack.objects(), settled);
}

#[test]
fn a_closing_check_says_whether_actions_are_undone() {
    let plan = "c: ACTION connect (fromTp /shelfId=2) (toTp /shelfId=9)  TEARDOWN ACTION disconnect (c.fromTp)
                TEARDOWN WAIT 0 s EXPECT NO OBJECT ON crossConnection";
    for is_by_hand in [false, true] {
        let lab = Lab::with_card(plan);
        let rack = Rack::serve(&lab, "");
        let before = rack.objects();
        rack.handle(|request, carry_out| {
            if is_disconnect(&request.service) {
                Response::Replies(vec![Reply::default()], Default::default())
            } else {
                carry_out()
            }
        });
        lab.specline(RUN).ends(1, "left changed");
        lab.specline("run p.plan --target rack").ends(3, "make this check hold");
        lab.specline(RESTORE).ends(1, "make this check hold");
        rack.handle(|_, carry_out| carry_out());
        if is_by_hand {
            rack.change_by_hand("ACTION disconnect AT /shelfId=1/unitId=1 ({ /shelfId=2 })");
        } else {
            lab.specline(RESTORE).ends(0, "is as it was");
        }
        assert_eq!(rack.objects(), before);
        lab.specline("run p.plan --target rack").ends(0, "1 passed");
    }
}

#[test]
fn an_unanswered_action_whose_teardown_needs_its_reply_is_left_to_a_person() {
    let lab = Lab::with_card(CONNECT);
    let rack = Rack::serve(&lab, "");
    rack.handle(|request, carry_out| match (carry_out(), &request.service) {
        (_, Service::Action { .. }) => Response::Crash,
        (response, _) => response,
    });
    lab.specline(RUN).ends(3, "find out whether this was carried out: ACTION connect");
    lab.specline(RESTORE).ends(1, "by hand: find out whether");
    lab.specline("run p.plan --target rack").ends(3, "is left changed");
}

#[test]
fn debts_are_paid_though_the_folder_and_the_definitions_of_their_run_are_gone() {
    let (lab, rack) = left_changed("SET level (1)", is_back_to_seven);
    drop(lab);
    let other = stranger();
    other
        .specline(&format!("run p.plan --target {}", rack.served.address))
        .ends(3, "set level of /shelfId=1/unitId=1 back to 7");
    other.specline(&format!("restore {}", rack.served.address)).ends(0, "is as it was");
    assert_eq!(rack.objects(), Rack::serve(&other, "").objects());
}

#[test]
fn a_journal_of_release_0_1_is_warned_of_and_resumed() {
    let (lab, rack) = left_changed("SET level (1..2)", is_back_to_seven);
    let journal = lab.read("a/journal.jsonl");
    let (first, rest) = journal.split_once('\n').unwrap();
    let mut header: serde_json::Value = serde_json::from_str(first).unwrap();
    header["run"].as_object_mut().unwrap().retain(|key, _| key != "id" && key != "plans");
    lab.write("a/journal.jsonl", format!("{header}\n{rest}"));
    rack.served.lose_debts();
    lab.specline("run p.plan --target rack --dry-run").ends(0, "has not put everything back");
    lab.specline(&format!("{RUN} --resume")).ends(1, "what that run left changed is put back");
    assert_eq!(rack.objects(), Rack::serve(&Lab::with_card(""), "").objects());
}

#[test]
fn a_damaged_file_of_debts_stops_runs_until_it_is_settled() {
    let lab = Lab::with_card("SET level (1)");
    let rack = Rack::serve(&lab, "");
    lab.specline(RESTORE).ends(0, "nothing is left changed");
    std::fs::write(rack.served.shared_file("owed"), "{\"owed\n").unwrap();
    lab.specline(RUN).ends(3, "line 1 is damaged");
    lab.specline(&format!("{RESTORE} --settled")).ends(0, "may start again");
    lab.specline(RUN).ends(0, "1 passed");
}

/// An adapter whose one attribute holds what the file `state` does. It adds and removes whole members.
const ADAPTER: &str = r#"
while read -r line; do
    field() { echo "$line" | sed -n "s/.*\"$1\":\"\{0,1\}\([0-9a-z]*\).*/\1/p"; }
    case $(field op) in set) field ber > state ;; add) echo "$(field ber)" >> added; cp original state ;; remove) echo 3100 > state ;; esac
    echo "{\"id\":$(field id),\"ber\":\"$(cat state)\"}"
done"#;

#[test]
fn a_restore_writes_back_extensions_that_the_definitions_do_not_know() {
    for (syntax, access, line, held) in [
        ("Config", "GET-REPLACE", "SET config (a 1..2)", "3006800101850107"),
        ("Configs", "GET ADD-REMOVE", "REMOVE config (SIZE 1) (a 1)", "31083006800101850107"),
    ] {
        let lab = Lab::with_card("");
        lab.write(
            "m.gdmo",
            format!(
                "M DEFINITIONS IMPLICIT TAGS ::= BEGIN
                 Id ::= INTEGER  Config ::= SEQUENCE {{ a [0] INTEGER (1..2), ... }}  Configs ::= SET OF Config END
                 box MANAGED OBJECT CLASS DERIVED FROM \"X.721\":top;
                     CHARACTERIZED BY p PACKAGE ATTRIBUTES boxId GET, config {access};;; REGISTERED AS {{2 999 2 3 1}};
                 boxId ATTRIBUTE WITH ATTRIBUTE SYNTAX M.Id; REGISTERED AS {{2 999 2 7 1}};
                 config ATTRIBUTE WITH ATTRIBUTE SYNTAX M.{syntax}; REGISTERED AS {{2 999 2 7 2}};"
            ),
        );
        lab.write("p.plan", format!("USE \"m.gdmo\" AT /boxId=1 {line}"));
        lab.write("lab.toml", "[targets.rack]\ncommand = ['sh', 'adapter']");
        for (name, text) in [("adapter", ADAPTER), ("state", held), ("original", held), ("added", "")] {
            lab.write(name, text);
        }
        lab.specline(RUN).ends(0, "passed");
        assert_eq!(lab.read("state").trim(), held);
        assert_eq!(lab.read("added").trim(), if syntax == "Configs" { held } else { "" });
    }
}

#[test]
fn what_a_run_left_changed_is_known_wherever_its_folder_is() {
    let lab = Lab::with_example();
    lab.write("plans/a.plan", "SET t4SelectedReference (line1)");
    let served = lab.simulate("plans/a.plan", &["--fault", "refuse SET t4SelectedReference (systemClock)"]);
    lab.run("plans/a.plan", &served.address, &[]).has_status(1);
    lab.specline("run plans/a.plan").ends(0, "on the simulator");
    let remedy = format!("`restore {}` puts it back", served.address);
    for plan in ["plans/a.plan", "plans/msi.plan"] {
        lab.specline(&["run", plan, "--target", &served.address, "--dry-run"]).ends(0, &remedy);
    }
}

#[test]
fn what_an_action_with_no_teardown_leaves_different_is_said() {
    let rules = "RULE on ON ACTION connect THEN level := 9";
    let lab = Lab::with_card(
        "USE \"p.rules\" SET route (slot 2) (port 2)  ACTION connect (fromTp /shelfId=2) (toTp /shelfId=9)",
    );
    lab.write("p.rules", rules);
    lab.write("s.trig", "USE \"card.gdmo\", \"p.rules\"\nSET route ({ slot 2, port 2 })\nACTION connect ({ { fromTp /shelfId=2, toTp /shelfId=9 } }) EXPECT ANY");
    lab.specline("run s.trig --out a").ends(0, "1 passed");
    let said = lab.cases("a")[0].judgement.aftereffects.iter().map(ToString::to_string).collect_vec();
    assert_eq!(said, ["level of /shelfId=1/unitId=1 is now 9, and was 7"]);

    lab.write("t.trig", lab.read("s.trig") + "\nTEARDOWN SET route ({ slot 3, port 3 })");
    lab.specline("run t.trig").ends(0, "is now 9, and was 7");
}

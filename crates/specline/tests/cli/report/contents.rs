//! What the console summary, the HTML page, the JUnit file and the sequence chart say of a run.

use specline_run::record::{Aftereffect, Judgement, Retry};
use specline_run::{Debt, Record};

use crate::harness::{FakeJournal, Lab, Outcome, PLAN, junit_counts};

const FAULT: &str = "ignore SET route (slot 3)";

#[test]
fn a_report_can_be_made_of_any_part_of_a_journal() {
    let lab = Lab::with_card(PLAN);
    lab.with_faults("run p.plan --out a", &[FAULT]).ends(1, "3 failed");
    let journal = lab.read("a/journal.jsonl");
    lab.write("half.jsonl", &journal[..journal.len() / 2]);
    lab.specline("report half.jsonl --out half").ends(0, "not run");
    let [given, found] = junit_counts(&lab.read("half/junit.xml"));
    assert_eq!((given, given[2]), (found, 1));

    lab.write("damaged.jsonl", journal.replacen("\"send\"", "\"sned\"", 1));
    lab.specline("report damaged.jsonl").ends(2, "line 3 is not a record");
    lab.write("later.jsonl", journal.replacen("\"format\":1", "\"format\":2", 1));
    lab.specline("report later.jsonl").ends(2, "format 2");
}

#[test]
fn tests_of_one_name_in_two_plans_stay_apart() {
    let lab = Lab::with_card(PLAN);
    let run = FakeJournal::of_plans(&["a", "b"]).cases("a", "t", "ppp").cases("b", "t", "pfp").cases("b", "u", "s");
    run.save(&lab, "both");
    lab.specline("report both")
        .ends(0, "b/t: SET level fails whenever the value is 1 (wrong-value): 1 case, suspected\n5 passed, 1 failed")
        .ends(0, "test b/u was wholly skipped");
    let (page, xml) = (lab.read("both/report.html").replace("&#x2f;", "/"), lab.read("both/junit.xml"));
    assert!(page.contains("specline run plans/b.plan --test t --case 0000000000000001<"), "{page}");
    assert!(page.contains("<td>R-t<td>a/t, b/t<td>"));
    assert_eq!([xml.matches("classname=\"a/t\"").count(), xml.matches("classname=\"b/t\"").count()], [3, 3]);
}

#[test]
fn the_command_on_the_page_repeats_the_case() {
    let lab = Lab::with_card("TEST \"-it's\" SET level (1..2)  TEST other SET level (1..2)");
    lab.with_faults("run p.plan --out a", &["refuse SET level (2)"]).ends(1, "2 failed");
    let page = lab.read("a/report.html");
    let command = page.split("class=\"command\">").nth(1).unwrap().split('<').next().unwrap();
    let words = shlex::split(&command.replace("&#x27;", "'").replace("&quot;", "\"")).unwrap();
    lab.specline(&words[1..].iter().map(String::as_str).collect::<Vec<_>>()).ends(1, "\n1 failed on");
}

#[test]
fn a_failure_that_needs_its_predecessor_is_not_blamed_on_its_values() {
    let lab = Lab::with_card(PLAN);
    let retried = |fails_alone| {
        move |judgement: &mut Judgement| {
            judgement.retry = Some(Retry { predecessor: "00000000000000aa".into(), fails_alone })
        }
    };
    let run = FakeJournal::of_plans(&["a"]).cases("a", "t", "pf").amend(retried(false));
    run.cases("a", "u", "pf").amend(retried(true)).save(&lab, "a");
    let text = lab
        .specline("report a")
        .ends(0, "t: SET level fails only after the case before it (wrong-value): 1 case, passed alone")
        .ends(0, "u: SET level fails whenever the value is 1")
        .text;
    assert_eq!(text.matches("whenever").count(), 1);
    let (page, xml) = (lab.read("a/report.html"), lab.read("a/junit.xml"));
    for words in ["it fails only after case 00000000000000aa", "it fails alone too"] {
        assert!(page.contains(words) && xml.contains(words), "{words}");
    }
    assert!(page.contains("--test u --case 0000000000000001<"));
}

#[test]
fn what_actions_left_changed_is_listed_unless_it_is_back() {
    let lab = Lab::with_card(PLAN);
    let changed = |changes: Vec<[String; 3]>| {
        let change =
            |[attribute, before, after]: [String; 3]| Aftereffect { object: "/u=1".into(), attribute, before, after };
        move |judgement: &mut Judgement| judgement.aftereffects = changes.into_iter().map(change).collect()
    };
    let some = |changes: [[&str; 3]; 2]| changed(changes.map(|change| change.map(String::from)).into());
    let run =
        FakeJournal::of_plans(&["a"]).cases("a", "t", "p").amend(some([["state", "idle", "b"], ["mode", "x", "y"]]));
    let run = run.cases("a", "u", "p").amend(some([["state", "b", "<lockout>"], ["mode", "y", "x"]]));
    run.clone().save(&lab, "a");
    let text = lab.specline("report a").ends(0, "state of /u=1 is now <lockout>, and was idle").text;
    let page = lab.read("a/report.html");
    assert!(page.contains("&lt;lockout&gt;") && !page.contains("<td>mode") && !text.contains("mode"));

    let many = (0..1500).map(|number| [format!("a{number}"), "0".into(), "1".into()]).collect();
    run.cases("a", "v", "p").amend(changed(many)).save(&lab, "b");
    let text = lab.specline("report b").ends(0, "990 more attributes").ends(0, "501 further changes").text;
    assert!(text.lines().count() < 20);
}

#[test]
fn a_run_that_stopped_or_left_changes_is_an_error_in_junit_though_every_case_passed() {
    let lab = Lab::with_card(PLAN);
    let passed = FakeJournal::of_plans(&["a"]).cases("a", "t", "pp");
    let debt = Record::Owed { number: 1, debt: Debt::Teardown("TEARDOWN SET level (1)".into()) };
    passed.clone().save(&lab, "clean");
    passed.clone().record(debt).save(&lab, "owing");
    passed.stopped("the element is left changed").save(&lab, "stopped");
    for (run, errors) in [("clean", 0), ("owing", 1), ("stopped", 1)] {
        lab.specline(&format!("report {run}")).ends(0, "2 passed");
        assert_eq!(junit_counts(&lab.read(&format!("{run}/junit.xml"))), [[2 + errors, 0, errors]; 2], "{run}");
    }
    assert!(lab.read("owing/report.html").contains("restore TARGET</code> or <code>--resume</code> puts them back"));
}

#[test]
fn a_wholly_skipped_test_is_named_with_why() {
    let lab = Lab::with_card("TEST display GET label  TEST levels SET level (1..2)");
    // An object's `packages` cannot list a package that is not registered.
    lab.write("card.gdmo", lab.read("card.gdmo").replace(" REGISTERED AS { Card.card 4 1 };", ";"));
    let why = "display was wholly skipped: the object lacks a conditional package";
    let outcome = lab.with_faults("run p.plan --out a", &["refuse noSuchAttribute GET label"]).ends(0, why);
    assert!(!outcome.text.contains("levels was"));
    assert!(lab.read("a/report.html").split("</header>").next().unwrap().contains(why));
}

#[test]
fn of_many_skipped_tests_the_console_names_some_and_the_page_all() {
    let lab = Lab::with_card(PLAN);
    (0..30).fold(FakeJournal::of_plans(&["a"]), |run, test| run.cases("a", &format!("t{test}"), "s-")).save(&lab, "a");
    lab.specline("report a").ends(0, "test t24 was wholly skipped").ends(0, "5 more tests were wholly skipped");
    assert_eq!(lab.read("a/report.html").matches(" was wholly skipped").count(), 30);
}

#[test]
fn the_console_explains_the_first_few_failures_of_each_kind() {
    let lab = Lab::with_card("TEST routes SET route (slot 2..9) (port 2..3)  TEST levels SET level (1..2)");
    let faults = ["refuse SET route (port 2)", "ignore SET route (port 3)", "refuse SET level (2)"];
    let text = lab.with_faults("run p.plan", &faults).ends(1, "17 failed").text;
    let cases = text.lines().filter(|line| line.starts_with("case ")).count();
    assert_eq!([cases, text.matches("are only counted").count()], [3 + 3 + 1, 2], "{text}");

    let lab = Lab::with_card(&(0..40).map(|number| format!("TEST t{number} SET level (2)\n")).collect::<String>());
    let text = lab.with_faults("run p.plan", &faults).ends(1, "40 failed").ends(1, "30 more causes").text;
    assert_eq!([text.matches("  expected: ").count(), text.matches("are only counted").count()], [30, 1]);
}

#[test]
fn a_chart_has_both_ends_of_every_message() {
    let lab = Lab::with_card("SET label (\"it's\")");
    lab.specline("run p.plan --out a").ends(0, "1 passed");
    let chart =
        lab.specline("report a --msc").ends(0, "tester: out request, 5 to element comment 'SET label (\"it''s\")").text;
    assert_eq!([chart.matches(": out ").count(), chart.matches(": in ").count()], [12, 12]);
}

/// A failed run in `a`, with markup wherever a user's text can stand.
fn run_with_markup() -> Lab {
    let lab = Lab::with_card(r#"TEST "<img src=x>&" REQUIREMENT "<script>" SET label ("<script>" | "]]>")"#);
    lab.with_faults("run p.plan --out a", &["ignore SET label (\"<script>\")"]).ends(1, "1 passed, 1 failed");
    lab
}

#[test]
fn markup_in_a_value_stays_text() {
    let lab = run_with_markup();
    let (page, xml) = (lab.read("a/report.html"), lab.read("a/junit.xml"));
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("<img"));
    let document = roxmltree::Document::parse(&xml).unwrap();
    let failure = document.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    assert_eq!(failure.parent().unwrap().attribute("classname"), Some("<img src=x>&"));
    assert!(failure.text().unwrap().contains("expected: \"<script>\""));
}

#[test]
#[ignore = "needs `chromium` on the PATH"]
fn in_a_browser_the_page_is_readable_in_light_and_dark_and_fetches_nothing() {
    let lab = run_with_markup();
    lab.write("inspect.html", include_str!("inspect.html"));
    let is_root = lab.command("id").arg("-u").output().is_ok_and(|id| id.stdout.trim_ascii() == b"0");
    for (number, scheme) in ["dark", "light"].iter().enumerate() {
        let mut browser = lab.command("chromium");
        browser.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
        browser.args(["--disable-background-networking", "--disable-component-update", "--user-data-dir=profile"]);
        browser.args(["--allow-file-access-from-files", "--dump-dom"]).args(is_root.then_some("--no-sandbox"));
        browser.arg(format!("--blink-settings=preferredColorScheme={number}")).arg(lab.path("inspect.html"));
        let findings = format!("{scheme}; faint: 0; active: 0; fetched: 0; markup as text: true; too wide: false");
        Outcome::of(&mut browser).ends(0, &findings);
    }
}

#[test]
fn report_takes_the_latest_run() {
    let lab = Lab::with_example();
    lab.specline("report").ends(2, "holds no run");
    lab.write("plans/a.plan", "T4SelectedReference");
    lab.write("plans/b.plan", "T4SelectedReference (1..2)");
    for plan in ["plans/a.plan", "plans/b.plan"] {
        lab.specline(&["run", plan]).ends(0, "passed");
    }
    lab.specline("report").ends(0, "2 passed");
}

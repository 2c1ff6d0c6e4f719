//! `import`: from scenarios to a run on the simulator.

use std::fs;

use itertools::Itertools;

use crate::harness::{Lab, Outcome};

const CALL: &str = include_str!("../../../../tests/data/call.xml");

fn import(xml: impl AsRef<[u8]>) -> (Lab, Outcome) {
    let lab = Lab::with_card("");
    lab.write("call.xml", xml);
    let outcome = lab.specline("import call.xml --out out");
    (lab, outcome)
}

fn group(scenarios: &str) -> String {
    format!("<scenarios><group name='g'>{scenarios}</group></scenarios>")
}

/// A scenario in short: `(` and `)` enclose a `par`, `|` parts its branches, `+t`, `-t` and `!t` set a timer, reset it
/// and let it run out, and any other word is a responsibility.
fn scenario(short: &str) -> String {
    let element = |word: &str| match word.split_at(1) {
        ("(", _) => "<par><seq>".into(),
        ("|", _) => "</seq><seq>".into(),
        (")", _) => "</seq></par>".into(),
        ("+", timer) => format!("<do type='Timer_Set' name='{timer}'/>"),
        ("-", timer) => format!("<do type='Timer_Reset' name='{timer}'/>"),
        ("!", timer) => format!("<do type='Timeout' name='{timer}'/>"),
        _ => format!("<do type='Resp' name='{word}'/>"),
    };
    format!("<scenario><seq>{}</seq></scenario>", short.split_whitespace().map(element).join("\n"))
}

/// The cases of an imported plan, as a script on one line.
fn script(lab: &Lab, plan: &str) -> String {
    let printed = lab.specline(&format!("expand out/{plan}.plan --print trig")).ends(0, "CASE").text;
    let lines = printed.lines().filter(|line| line.starts_with(' ')).map(str::trim).join(" ");
    lines.replace("ACTION ", "").replace(" ON environment", "")
}

#[test]
fn the_example_runs_at_once() {
    let (lab, outcome) = import(CALL);
    assert!(!outcome.ends(0, "2 tests in 1 plan").text.contains("warning"));
    assert!(!lab.specline("check out").has_status(0).text.contains("warning:"));
    assert!(script(&lab, "basic-call").contains(
        "checkLine ON localSwitch PARALLEL { ring ON callee pickUp ON callee } AND { reservePath ON localSwitch \
         PARALLEL { ringBack ON caller } AND { openRecord ON billing } } WITHIN 5 s connect ON localSwitch"
    ));
    assert!(lab.read("out/basic-call.plan").contains("-- Condition idle: !busy && registered"));
    lab.specline("run out/basic-call.plan --out a").ends(0, "2 passed");
    lab.with_faults("run out/basic-call.plan --out b", &["refuse ACTION openRecord"]).ends(1, "1 passed, 1 failed");
}

#[test]
fn timers_become_deadlines_and_waits() {
    for (short, expected, warning) in [
        ("a +t b c -t d", "a { b c } WITHIN 5 s d", ""),
        ("+t a !t b", "a WAIT 5 s b", ""),
        ("+t -t a", "a", ""),
        ("+t a +t b -t", "{ a } WITHIN 5 s { b } WITHIN 5 s", ""),
        ("+t +u a -t -u", "{ { a } WITHIN 5 s } WITHIN 5 s", ""),
        ("( +t a -t | +t b -t )", "PARALLEL { { a } WITHIN 5 s } AND { { b } WITHIN 5 s }", ""),
        ("+t a +u b -t c -u d", "{ a { b c } WITHIN 5 s } WITHIN 10 s d", "overlaps"),
        ("a ( b -t | +t c ) d", "a PARALLEL { b } AND { c } WITHIN 5 s d", "whole `par`"),
        ("( +t | a ) b -t c", "{ a b } WITHIN 5 s c", "whole `par`"),
        ("a +t b", "a { b } WITHIN 5 s", "never reset"),
        ("a -t ( | )", "a", "was not set"),
    ] {
        let (lab, outcome) = import(group(&scenario(short)));
        assert_eq!(outcome.ends(0, warning).text.contains("warning"), !warning.is_empty(), "{short}");
        assert_eq!(script(&lab, "g"), expected, "{short}");
    }
}

#[test]
fn any_names_stay_apart_and_stay_text() {
    let names = [
        "a b",
        "a_b",
        "A B",
        "SET",
        "END",
        "top",
        "system",
        "use case map",
        "componentId",
        "1",
        "",
        "呼叫",
        "x -- y&#10;TEST z &quot;",
    ];
    let steps = names.map(|name| format!("<do type='Resp' name='{name}' component-name='{name}'/>")).concat();
    let scenarios =
        names.map(|name| format!("<scenario name='{name}' description='{name}'>{steps}</scenario>")).concat();
    let groups = format!("<group name='../TEST'>{scenarios}<scenario name='idle'/></group>").repeat(2);
    let (lab, outcome) = import(format!("<scenarios>{groups}<group name='none'/></scenarios>"));
    outcome.ends(0, "26 tests in 2 plans").ends(0, "`idle` has no responsibility").ends(0, "`none` has no test");
    lab.specline("check out").has_status(0);
    lab.specline("run out/test-2.plan --out a").ends(0, "13 passed");
    let lines = lab.cases("a").remove(0).case.lines;
    assert!(lines.iter().map(|line| &line.subject).all_unique());
    assert!(lines.iter().map(|line| line.text.split_once(" ON ").unwrap().1).all_unique());
}

#[test]
fn every_encoding_gives_the_same_files() {
    let text = CALL.replace("Callee", "Appelé");
    let declaring = |encoding| text.replace("UTF-8", encoding).replace('\n', "\r\n");
    let wide = |text: String, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect_vec();
    let files = |bytes: Vec<u8>| {
        let (lab, outcome) = import(bytes);
        outcome.ends(0, "2 tests");
        [lab.read("out/call.gdmo"), lab.read("out/basic-call.plan")]
    };
    let expected = files(text.clone().into());
    assert!(expected[0].contains("-- Component Appelé\nappele "));
    assert_eq!(files(format!("\u{FEFF}{text}").into()), expected);
    assert_eq!(files(declaring("ISO-8859-1").chars().map(|c| c as u8).collect()), expected);
    assert_eq!(files(wide(format!("\u{FEFF}{}", declaring("UTF-16")), u16::to_le_bytes)), expected);
    assert_eq!(files(wide(declaring("UTF-16"), u16::to_be_bytes)), expected);
    import(text.chars().map(|c| c as u8).collect_vec()).1.ends(2, "this is not UTF-8").ends(2, "call.xml:14:");
}

#[test]
fn a_broken_file_gets_its_line_and_nothing_is_written() {
    let entities = (1..10).map(|n| format!("<!ENTITY e{n} '{}'>", format!("&e{};", n - 1).repeat(10))).join("");
    let declaring = |subset: &str| CALL.replace("SYSTEM \"scenarios1.dtd\"", &format!("[{subset}]"));
    for (xml, line, cause) in [
        (CALL.replacen("</par>", "</seq>", 1), 27, "expected `</par>`"),
        (CALL.replace("</scenarios>", ""), 46, "ends before `</scenarios>`"),
        (CALL.replace("&amp;&amp;", "&&"), 10, "bare `&`"),
        (CALL.replace("type=\"Start\"", "type=Start"), 7, "broken attribute"),
        (CALL.replace(" type=\"Start\"", ""), 7, "no `type`"),
        (CALL.replace("UTF-8", "EBCDIC"), 1, "`EBCDIC` is not known"),
        (declaring(&format!("<!ENTITY e0 'a'>{entities}")).replace("dial number", "&e9;"), 8, "`&e9;`"),
        (declaring("<!ENTITY more SYSTEM 'p.plan'>").replace("<par>", "<par>&more;"), 12, "five entities"),
        (group("<do type='Resp'/>"), 1, "cannot stand in `group`"),
        (group("<scenario/>"), 1, "nothing to import"),
        (group(&"<seq>".repeat(100_000)), 1, "limit of 100"),
        (group(&scenario(&format!("( {} )", ["a"; 101].join(" | ")))), 1, "limit of 100"),
        (group(&scenario(&(0..60).map(|n| format!("+t{n} a")).join(" "))), 101, "limit of 50"),
        ("<ucm-design/>".into(), 1, "expected `scenarios`"),
        ("\nTEST x".into(), 2, "not XML"),
        ("<!-- -->".into(), 1, "no element"),
    ] {
        let (lab, outcome) = import(xml);
        outcome.ends(2, cause).ends(2, &format!("call.xml:{line}"));
        assert!(!lab.path("out").exists());
    }
}

#[test]
fn no_file_is_replaced_unasked() {
    let (lab, _) = import(CALL);
    lab.specline("import call.xml --out out").ends(0, "basic-call.plan");
    lab.write("out/basic-call.plan", "mine");
    fs::remove_file(lab.path("out/call.gdmo")).unwrap();
    lab.specline("import call.xml --out out").ends(2, "--force");
    assert_eq!((lab.read("out/basic-call.plan"), fs::read_dir(lab.path("out")).unwrap().count()), ("mine".into(), 1));
    lab.specline("import call.xml --out out --force --timer 90s").ends(0, "call.gdmo");
    assert!(lab.read("out/basic-call.plan").contains("} WITHIN 90 s"));
}

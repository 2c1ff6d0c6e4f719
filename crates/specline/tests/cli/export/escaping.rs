//! Text stays text: each format's own reader gets back what the plan holds.

use itertools::Itertools;

use super::awkward::{awkward_lab, awkward_lab_with, expanded_cases};
use crate::harness::{Lab, Outcome};

/// Each could end a string, begin a command or be a formula, somewhere.
const TEXTS: [&str; 7] = [
    "=1+1",
    "@SUM(A1)",
    "-2+3",
    " +cmd|' /C x'!A0",
    r#"a"b,c;d\"#,
    "[exit 9] $x } {{ 1 }} {",
    "</h2><script>&amp;é𝄞 ??/ `id`",
];

/// A test for each text, with that as its name, requirement and value.
fn lab_with_texts() -> Lab {
    let quoted = TEXTS.map(|text| format!("\"{}\"", text.replace('"', "\"\"")));
    awkward_lab_with(&quoted.iter().map(|text| format!("TEST {text} REQUIREMENT {text} SET note ({text})\n")).join(""))
}

fn notation(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

/// The texts and some control characters, each as `statement` writes it with the filter in it.
fn through_filter(lab: &Lab, statement: &str) -> (String, Vec<String>) {
    let mut texts = TEXTS.map(String::from).to_vec();
    texts.push("\r1\n\t\\\n2\u{1B}".into());
    lab.write("lab.toml", format!("[export]\ntexts = {}", serde_json::to_string(&texts).unwrap()));
    lab.write("t.j2", format!("{{% for text in options.texts %}}{statement}\n{{% endfor %}}"));
    (lab.specline("export p.plan --template t.j2").success(), texts)
}

#[test]
fn in_html() {
    let page = lab_with_texts().specline("export p.plan --to html").success();
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let page = roxmltree::Document::parse_with_options(&page, options).unwrap();
    let texts =
        |tag| page.descendants().filter(|node| node.has_tag_name(tag)).filter_map(|node| node.text()).collect_vec();
    assert_eq!(texts("h2"), TEXTS);
    assert!(TEXTS.iter().all(|text| texts("code").contains(&&*notation(text))));
}

#[test]
fn the_diagrams_nest_as_the_blocks_do() {
    let page = awkward_lab().specline("export awkward.plan --to html").success();
    let section = page.split_once("<h2>branches").unwrap().1.split("<h2>").next().unwrap();
    let figure = &section[section.find("<figure>").unwrap()..section.find("</figure>").unwrap() + "</figure>".len()];
    let figure = roxmltree::Document::parse(figure).unwrap();
    let wait = figure.descendants().find(|node| node.text() == Some("3. wait 0.05 s")).unwrap();
    let frames = wait.ancestors().filter(|node| node.attribute("class") == Some("frame"));
    assert_eq!(
        frames.filter_map(|frame| frame.first_child()?.text()).collect_vec(),
        ["within 20 s", "par", "par", "within 30 s"]
    );
}

#[test]
fn blocks_may_nest_as_deeply_as_a_plan_permits() {
    let lab = awkward_lab_with(&format!("{}WAIT 1 s {}", "PARALLEL { ".repeat(99), "} AND { WAIT 2 s } ".repeat(99)));
    for (format, branch) in [("html", "wait 2 s"), ("tcl", "seconds \"2\""), ("csv", ",2 s,")] {
        assert_eq!(lab.specline(&["export", "p.plan", "--to", format]).success().matches(branch).count(), 99);
    }
}

#[test]
#[ignore = "needs Python"]
fn in_csv() {
    let lab = lab_with_texts();
    let rows = |text: &str| -> Vec<Vec<String>> {
        lab.write("a.csv", text);
        let reader =
            "import csv, json; print(json.dumps(list(csv.reader(open('a.csv', newline='', encoding='utf-8')))))";
        serde_json::from_str(&Outcome::of(lab.command("python3").args(["-c", reader])).success()).unwrap()
    };
    let guarded =
        |text: &str| if text.starts_with(['=', '@', '-', ' ', '\r']) { format!("'{text}") } else { text.into() };
    let table = rows(&lab.specline("export p.plan --to csv").success());
    for (row, text) in table[1..].iter().zip_eq(TEXTS) {
        assert_eq!([&row[1], &row[2], &row[10]], [&guarded(text), &guarded(text), &notation(text)]);
    }
    let (fields, texts) = through_filter(&lab, "{{ text|csv }}");
    assert_eq!(rows(&fields).concat(), texts.iter().map(|text| guarded(text)).collect_vec());
    let table = rows(&lab.specline("export awkward.plan --to csv").success());
    assert!(table.iter().all(|row| row.len() == 14));
    assert!(table.iter().any(|row| row[5] == "deadline 1 of 30 s / parallel 1 branch 2"));
}

#[test]
#[cfg(unix)]
#[ignore = "needs tclsh and g++"]
fn in_tcl_c_and_the_shell() {
    let lab = lab_with_texts();
    for (statement, command) in [
        ("if 1 { puts [binary encode hex [encoding convertto utf-8 {{ text|tcl }}]] }", "tclsh source"),
        ("printf %s {{ text|shell }} | od -An -v -tx1 | tr -d ' \\n'; echo", "sh source"),
        (
            r#"for (const char *c = {{ text|c }}; *c; c++) printf("%02x", *c & 255); puts("");"#,
            "(echo '#include <cstdio>\nint main() {'; cat source; echo '}') | g++ -trigraphs -xc++ - && ./a.out",
        ),
    ] {
        let (source, texts) = through_filter(&lab, statement);
        lab.write("source", source);
        let printed = Outcome::of(lab.command("sh").args(["-c", command])).success();
        assert_eq!(printed.lines().collect_vec(), texts.iter().map(hex::encode).collect_vec(), "{statement}");
    }
}

#[test]
#[ignore = "needs tclsh"]
fn the_tcl_export_runs() {
    let lab = lab_with_texts();
    let tclsh = |plan: &str, library: &str| {
        lab.specline(&["export", plan, "--to", "tcl", "--out", "suite.tcl"]).success();
        lab.write("library.tcl", library);
        Outcome::of(lab.command("tclsh").args(["suite.tcl", "library.tcl"]).env("LC_ALL", "C.UTF-8"))
    };
    let printed = tclsh("p.plan", "").success();
    assert!(
        TEXTS.iter().all(|text| printed.contains(&format!("TEST {text}\n")) && printed.contains(&notation(text))),
        "{printed}"
    );
    let ids = expanded_cases(&lab, "awkward.plan")
        .iter()
        .map(|case| format!("CASE {}", case["id"].as_str().unwrap()))
        .collect_vec();
    assert_eq!(tclsh("awkward.plan", "").success().lines().filter(|line| line.starts_with("CASE")).collect_vec(), ids);

    let lines = "PARALLEL { WAIT 30 ms  ACTION probe (2) } AND { ACTION probe (1) }  { WAIT 30 ms } WITHIN 10 ms
                 ACTION probe (3)  TEARDOWN ACTION probe (4)  TEARDOWN ACTION probe (5)";
    lab.write("p.plan", format!("USE \"awkward.gdmo\" {lines}"));
    let library = r#"proc specline::send {step} {
        dict with step {}
        if {$op eq "wait"} { pause $seconds } else { puts $value }
        if {$value == 4} { error refused }
    }"#;
    let outcome = tclsh("p.plan", library);
    let printed = outcome.stdout.lines().skip(2).map(|line| line.rsplit(": ").next().unwrap()).collect_vec();
    assert_eq!(
        (outcome.status, printed),
        (Some(1), vec!["1", "2", "4", "5", "a block took more than 0.01 s", "refused"])
    );

    let checked = "SETUP WAIT 0 s ON rack EXPECT OBJECT  ACTION probe (1)  TEARDOWN ACTION probe (4)";
    lab.write("p.plan", format!("USE \"awkward.gdmo\" {checked}"));
    let outcome = tclsh("p.plan", "proc specline::send {step} { puts sent; error unmet }");
    assert_eq!((outcome.status, outcome.stdout.matches("sent").count()), (Some(1), 1));
}

//! The HTML report.

use specline_report::{Summary, html};

/// One case, which fails and leaves the element changed.
const JOURNAL: &str = r#"{"run":{"format":1,"command":"COMMAND","input":"p.plan","target":"rack","tests":[{"name":"t","requirements":[],"cases":1}]}}
{"case":{"id":"882f13d9c1f4cef3","test":"t","lines":[{"text":"SET level (1)","subject":"SET level","place":"p.plan:3","leaves":[["","1"]]}]}}
{"owed":{"number":0,"debt":{"attribute":{"object":{"class":"2.999.1","name":[["2.999.2","020101"]]},"attribute":"2.999.3","value":"020107","way":"replace"}}}}
{"verdict":{"id":"882f13d9c1f4cef3","verdict":"fail","reasons":[{"symptom":"wrong-value","expected":"{ sN 5, inst 2 }","actual":"{ sN 15, inst 2 }"}],"micros":1}}
"#;

/// The report of a run that was started with this command.
fn report(command: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("journal.jsonl");
    std::fs::write(&journal, JOURNAL.replace("COMMAND", command)).unwrap();
    let mut page = vec![];
    html::write(&Summary::of(&[journal]).unwrap(), &mut page).unwrap();
    String::from_utf8(page).unwrap()
}

#[test]
fn only_the_words_that_differ_are_marked() {
    let page = report("specline");
    assert!(page.contains("<code>{ sN <mark>5</mark>, inst 2 }</code>"));
    assert!(page.contains("<code>{ sN <mark>15</mark>, inst 2 }</code>"));
}

#[test]
fn advice_uses_the_command_that_started_the_run() {
    for (recorded, advised) in [("cargo xtask", "cargo xtask"), ("specline", "specline"), ("other", "specline")] {
        let page = report(recorded);
        assert!(page.contains(&format!("<code>{advised} restore TARGET</code>")), "{recorded}");
        assert!(page.contains(&format!("{advised} run p.plan")), "{recorded}");
    }
}

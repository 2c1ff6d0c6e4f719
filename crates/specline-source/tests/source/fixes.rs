//! The edits that come with a suggestion.

use specline_source::{Diagnostic, Edit, SourceFile, Topic};

/// A problem that covers the first `part` of `text`, with suggestions for `wanted`.
fn suggest(text: &str, part: &str, wanted: &str, names: &[&str]) -> Diagnostic {
    let start = text.find(part).unwrap();
    let span = SourceFile::new("a.plan", text).span(start..start + part.len());
    Diagnostic::error(Topic::Undefined, &span, "no such name").suggest(wanted, names.iter().copied())
}

fn mended(problem: &Diagnostic) -> Vec<String> {
    problem.fixes.iter().map(Edit::applied).collect()
}

#[test]
fn each_suggestion_has_an_edit() {
    let problem = suggest("GET userLabl\n", "userLabl", "userLabl", &["alarmStatus", "userLabels", "userLabel"]);
    assert_eq!(problem.hints, ["did you mean `userLabel` or `userLabels`?"]);
    assert_eq!(mended(&problem), ["GET userLabel\n", "GET userLabels\n"]);
}

#[test]
fn an_edit_applies_after_text_that_is_not_ascii() {
    let text = "-- größe 𝄞\nGET \"Büro\":userLabl -- é\n";
    let problem = suggest(text, "\"Büro\":userLabl", "userLabl", &["userLabel"]);
    assert_eq!(mended(&problem), ["-- größe 𝄞\nGET \"Büro\":userLabel -- é\n"]);
    assert_eq!(problem.fixes[0].span.to_string(), "a.plan:2:12");
}

#[test]
fn an_edit_replaces_only_a_whole_name() {
    let problem = suggest("(first-lag.lag 1)", "first-lag.lag", "lag", &["leg"]);
    assert_eq!(mended(&problem), ["(first-lag.leg 1)"]);
}

#[test]
fn a_name_that_stands_twice_gets_only_a_hint() {
    let problem = suggest("(lag.lag 1)", "lag.lag", "lag", &["leg"]);
    assert_eq!(problem.hints, ["did you mean `leg`?"]);
    assert!(problem.fixes.is_empty());
}

#[test]
fn a_distant_name_is_not_suggested() {
    let problem = suggest("GET userLabl", "userLabl", "userLabl", &["alarmStatus"]);
    assert!(problem.hints.is_empty() && problem.fixes.is_empty());
}

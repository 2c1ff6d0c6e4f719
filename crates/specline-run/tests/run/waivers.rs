//! The texts of a waiver match only whole words and values.

use specline_run::record::CaseDescription;
use specline_run::{Reason, Symptom, Waiver};

/// Whether a waiver with `actual = part` covers a failure whose actual result is `text`.
fn covers(text: &str, part: &str) -> bool {
    let symptom = Symptom::WrongValue;
    let waiver =
        Waiver { ticket: "T-1".into(), symptom, test: None, cases: None, trigger: None, actual: Some(part.into()) };
    waiver.covers(&CaseDescription::default(), &Reason::new(symptom, "", text))
}

#[test]
fn a_part_of_a_word_or_value_does_not_match() {
    for (text, part) in [
        ("{ sN 10 }", "sN 1"),
        ("{ tsN 1 }", "sN 1"),
        ("(-1)", "1"),
        ("(1.5)", "1"),
        ("(1.5)", "5"),
        ("(1.5)", "1."),
        ("(\"line10\")", "line1"),
        ("(\"line1-b\")", "line1"),
        ("(\"a\"\"b\")", "\"a\""),
        ("AT /unitId=10 (1)", "/unitId=1"),
        ("(unlocked)", "locked"),
        ("(\"é1\")", "1"),
    ] {
        assert!(!covers(text, part), "{part} in {text}");
    }
}

#[test]
fn whole_words_and_values_match_with_any_white_space() {
    for (text, part) in [
        ("{ sN 10, sN 1 }", "sN 1"),
        ("{ sN 1, inst 2 }", " sN\t 1,\n inst "),
        ("{ 11 1 1 }", "1 1"),
        ("(-1)", "-1"),
        ("(1.5)", "(1.5)"),
        ("it was 1.", "1"),
        ("(c.REPLY.xCon)", "xCon"),
        ("AT /shelfId=1/unitId=1 (2)", "unitId=1"),
        ("", ""),
    ] {
        assert!(covers(text, part), "{part} in {text}");
    }
}

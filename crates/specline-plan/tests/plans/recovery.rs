//! Half-typed plans. The files `err/recovery_*.plan` say which errors they get.

use specline_plan::{Inputs, Plan, PlanFile};
use specline_source::SourceFile;

use crate::plan_files::plans_in;
use crate::support::Lab;

/// Parses and checks a text. Parsing with recovery must agree with plain parsing, and must not let an error be
/// expanded.
fn parse_and_check(lab: &Lab, text: &str) {
    let source = SourceFile::new("p.plan", text);
    let (file, errors) = PlanFile::parse_with_recovery(&source);
    assert_eq!(PlanFile::parse(&source).is_ok(), errors.is_empty(), "{text}");
    let problems = Plan::new(&file, &lab.0, Inputs::default()).err().unwrap_or_default();
    assert!(errors.iter().all(|error| problems.iter().any(|problem| problem.span == error.span)), "{text}");
}

#[test]
fn every_prefix_of_the_example_plans_can_be_checked() {
    let lab = Lab::example();
    let plans = plans_in("../../../specline-cli/example/plans");
    for (_, text) in plans.iter().filter(|(path, _)| path.extension().is_some_and(|extension| extension == "plan")) {
        for (end, _) in text.char_indices() {
            parse_and_check(&lab, &text[..end]);
        }
    }
}

#[test]
fn random_sequences_of_tokens_can_be_checked() {
    let words = "TEST SET GET DELETE WAIT SETUP PARALLEL AND WITHIN ON AT EVERY ATTRIBUTE CLASS COVER RULES VALUES \
                 INVALID WHERE EXPECT VALUE USE RESTORE AFTER level unit a a: 1 s \
                 ( ) { } [ ; , : = / . \" é \n \n \n \n";
    let words: Vec<&str> = words.split(' ').collect();
    let lab = Lab::unit();
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let tokens: Vec<&str> = (0..rng.usize(1..25)).map(|_| words[rng.usize(..words.len())]).collect();
        parse_and_check(&lab, &tokens.join(" "));
    }
}

#[test]
fn what_was_understood_is_returned() {
    let source = SourceFile::new("p.plan", "TEST a SET level (1\nUSE \"model\"\nTEST b KEEP \"b.trig\" SET level");
    let (file, errors) = PlanFile::parse_with_recovery(&source);
    assert_eq!(errors.len(), 1);
    assert_eq!(file.uses.used[0].0, "model");
    assert_eq!(file.kept_scripts().count(), 1);
}

#[test]
fn the_number_of_errors_is_limited() {
    let errors = PlanFile::parse(&SourceFile::new("p.plan", "SET level (1\n".repeat(5000))).unwrap_err();
    assert_eq!(errors.len(), 1001);
    assert!(errors[999].message.contains("expected `)`") && errors[1000].message.contains("limit of 1000"));
}

#[test]
fn a_name_that_is_spelt_like_a_keyword_gets_no_edit() {
    for text in ["SET depth (1) ]", "SET a (depth 1) ]", "SET a WHERE size = ]", "SET a WHERE b.size ]", "WAIT 5 min ]"]
    {
        let errors = PlanFile::parse(&SourceFile::new("p.plan", text)).unwrap_err();
        assert!(errors[0].fixes.is_empty(), "{}", errors[0]);
    }
}

#[test]
fn a_value_of_another_type_is_not_suggested() {
    let file = PlanFile::parse(&SourceFile::new("p.plan", "ADD maskedDefects ({ msis }) SET degradeThreshold (msis)"));
    let errors = Plan::new(&file.unwrap(), &Lab::example().0, Inputs::default()).err().unwrap();
    let edits = errors.iter().flat_map(|error| &error.fixes).map(|edit| &edit.replacement);
    assert_eq!((errors.len(), Vec::from_iter(edits)), (2, vec![&"msAis".to_owned()]));
}

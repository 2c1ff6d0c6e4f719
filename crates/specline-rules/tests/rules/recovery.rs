//! Half-typed rules: what is returned of them, and that they are never run.

use itertools::Itertools;
use specline_rules::Rules;
use specline_source::SourceFile;

use crate::support::{PROTECTION, Reader, example_model};

const PARTLY_BROKEN: &str = "VARIABLE broken INTEGER (0..
    RULE first ON SET revertive THEN ACCEPT
    RULE half-typed AFTER 5 s WHEN protectionState = THEN ACCEPT
    RULE misspelt AFTER 5 s WHEN protectonState = idle THEN ACCEPT
    RULE dependent ON SET revertive THEN broken := 1
    RULE last AFTER 7 s WHEN protectionState = idle THEN protectedChannel := none";

#[test]
fn the_rules_that_were_understood_are_returned_with_all_errors() {
    let (rules, problems) = Rules::read_partial(&[SourceFile::new("r.rules", PARTLY_BROKEN)], example_model());
    assert_eq!(rules.headings().map(|heading| &heading.name).collect_vec(), ["first", "last"]);
    assert_eq!(problems.iter().map(|problem| problem.span.line()).collect_vec(), [1, 3, 4]);
    assert_eq!(rules.timers.iter().map(|timer| timer.rule).collect_vec(), [1]);
}

#[test]
fn rules_with_an_error_cannot_be_read_for_running() {
    let (_, rules) = Rules::read(&[SourceFile::new("r.rules", PARTLY_BROKEN)], example_model());
    assert_eq!(rules.unwrap_err().len(), 3);
}

#[test]
fn every_prefix_of_the_example_is_read() {
    let mut reader = Reader::new();
    for (end, _) in PROTECTION.char_indices() {
        let prefix = &PROTECTION[..end];
        let last_line = prefix.rsplit('\n').next().unwrap();
        let last_word = last_line.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap();
        let is_inside_word = PROTECTION[end..].starts_with(char::is_alphanumeric);
        // These prefixes have the same kinds of token as a shorter one, and reading them all would take seconds.
        if last_line.starts_with("-- ")
            || prefix.ends_with(char::is_whitespace)
            || is_inside_word && last_word.len() > 1
        {
            continue;
        }
        let read = reader.read("r.rules", prefix);
        // The last rule may be incomplete, and the start of the next keyword may be taken for one of its effects.
        assert!(read.rules.len() + 1 >= prefix.matches("\nRULE").count(), "{prefix}");
        assert!(read.problems.len() <= 2, "{prefix}\n{}", read.problems.iter().join("\n"));
    }
}

#[test]
fn a_line_that_is_cut_short_gives_no_error_on_other_lines() {
    let mut reader = Reader::new();
    let lines = PROTECTION.lines().collect_vec();
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| !line.starts_with("--")) {
        let first_word_end = line.len() - line.trim_start().len() + 1;
        // The first two words stay, because a declaration that has lost its name cannot be found by its uses.
        let word_ends = line.match_indices(' ').map(|(at, _)| at).filter(|&at| at > first_word_end).skip(1);
        for end in word_ends {
            let text = [&lines[..index], &[&line[..end]], &lines[index + 1..]].concat().join("\n");
            let problems = reader.read("r.rules", &text).problems;
            let is_local = problems.iter().all(|problem| problem.span.line() == index + 1);
            assert!(is_local, "after `{}`:\n{}", &line[..end], problems.iter().join("\n"));
        }
    }
}

//! Extreme input is refused by name, and large input is read, on a test's thread of 2 MB.

use std::fs::File;

use itertools::Itertools;
use specline_gdmo::{Class, Definitions};
use specline_source::{Disk, MAX_FILE_BYTES, Topic};

use crate::support::{Questions, rough, sound};

/// `count` lines, with `@` for the number of each and `#` for the next.
fn lines(count: usize, line: &str) -> String {
    (0..count).map(|n| line.replace('@', &n.to_string()).replace('#', &(n + 1).to_string())).join("\n")
}

#[test]
fn a_hundred_thousand_levels_are_refused() {
    for text in
        [format!("a ATTRIBUTE REGISTERED AS {};", "{".repeat(100_000)), lines(100_000, "a@ ATTRIBUTE DERIVED FROM")]
    {
        rough(&text).one_problem(&["limit of 100"]);
    }
}

#[test]
fn a_long_line_of_classes_is_refused() {
    let model = rough(&(lines(3000, "c@ MANAGED OBJECT CLASS DERIVED FROM c#;;") + "c3000 MANAGED OBJECT CLASS;"));
    assert!(!model.problems.is_empty() && model.problems.iter().all(|problem| problem.topic == Topic::Limit));
}

#[test]
fn sixty_diamonds_are_inherited_once_each() {
    let diamond = "t@ MANAGED OBJECT CLASS DERIVED FROM t#, u#;; u@ MANAGED OBJECT CLASS DERIVED FROM t#, u#;;";
    let model = sound(&(lines(60, diamond) + "t60 MANAGED OBJECT CLASS; u60 MANAGED OBJECT CLASS;"));
    assert_eq!(model.template::<Class>("t0").ancestors.len(), 120);
}

#[test]
fn wide_classes_and_many_mistakes_are_read() {
    let uses = lines(10_000, "a@ GET,");
    let class = format!("c MANAGED OBJECT CLASS CHARACTERIZED BY p PACKAGE ATTRIBUTES {uses} a0 GET;;;;");
    let attributes = lines(10_000, "a@ ATTRIBUTE WITH ATTRIBUTE SYNTAX S.Level; REGISTERED AS { lab @ };");
    assert_eq!(sound(&format!("{class}{attributes}")).fields("c").len(), 10_000);
    assert_eq!(
        rough(&(class + &lines(10_000, "b@ ATTRIBUTE DERIVED FROM \"X.721\":usageState;;"))).problems.len(),
        10_000
    );
}

#[test]
fn what_is_never_closed_is_not_searched_again_and_again() {
    for piece in ["--<GDMO.Alias -- x ", "/* ", "“ ", "A MACRO ::= BEGIN\n"] {
        assert!(!rough(&format!("N DEFINITIONS ::= BEGIN {}", piece.repeat(50_000))).problems.is_empty(), "{piece}");
    }
    let commas = format!("c MANAGED OBJECT CLASS CONDITIONAL PACKAGES p PRESENT IF {};;", ",".repeat(20_000));
    rough(&commas).one_problem(&["no package `p`"]);
}

#[test]
fn a_file_past_the_limit_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    File::create(folder.path().join("huge.asn")).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();
    Definitions::read(&Disk, &[folder.path().to_owned()], &[]).resolve().one_problem(&["limit of 32 MiB"]);
}

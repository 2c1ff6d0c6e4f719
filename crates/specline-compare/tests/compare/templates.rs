//! Changes to GDMO templates.

use itertools::Itertools;

use crate::support::changes;

const RELEASE: &str = r#"
card MANAGED OBJECT CLASS CHARACTERIZED BY basics; CONDITIONAL PACKAGES extras PRESENT IF "it can"; REGISTERED AS { 2 999 1 };
lineCard MANAGED OBJECT CLASS DERIVED FROM card; REGISTERED AS { 2 999 2 };
basics PACKAGE BEHAVIOUR purpose;
    ATTRIBUTES cardId GET, level DEFAULT VALUE M.usual PERMITTED VALUES M.Low REQUIRED VALUES M.Least GET-REPLACE tooHigh;
    ACTIONS restart; NOTIFICATIONS restarted;;
extras PACKAGE ATTRIBUTES colour GET; REGISTERED AS { 2 999 3 };
purpose BEHAVIOUR DEFINED AS "A card sits in one slot of the shelf.";
cardId ATTRIBUTE WITH ATTRIBUTE SYNTAX M.Id; MATCHES FOR EQUALITY, ORDERING; REGISTERED AS { 2 999 4 };
level ATTRIBUTE WITH ATTRIBUTE SYNTAX M.Level; REGISTERED AS { 2 999 5 };
colour ATTRIBUTE WITH ATTRIBUTE SYNTAX M.Id; REGISTERED AS { 2 999 6 };
restart ACTION MODE CONFIRMED; WITH REPLY SYNTAX M.Id; REGISTERED AS { 2 999 7 };
restarted NOTIFICATION REGISTERED AS { 2 999 8 };
tooHigh PARAMETER CONTEXT SPECIFIC-ERROR; WITH SYNTAX M.Level; REGISTERED AS { 2 999 9 };
looks ATTRIBUTE GROUP GROUP ELEMENTS colour; REGISTERED AS { 2 999 10 };
card-card NAME BINDING SUBORDINATE OBJECT CLASS card; NAMED BY SUPERIOR OBJECT CLASS card; WITH ATTRIBUTE cardId;
    CREATE; DELETE; REGISTERED AS { 2 999 11 };
M DEFINITIONS ::= BEGIN
Id ::= INTEGER  Level ::= INTEGER (0..9)  Low ::= Level (0..5)  Least ::= Level (0..1)  usual Level ::= 1  other Level ::= 2
END
"#;

/// A text of [`RELEASE`], what replaces it, and the changes.
const EDITS: &[(&str, &str, &[&str])] = &[
    ("EQUALITY, ORDERING", "ORDERING, -- a comment\n EQUALITY", &[]),
    ("one slot", "one\n      slot", &[]),
    (
        "one slot",
        "two slots",
        &[
            r#"changed purpose: its text is now "... card sits in two slots of the shelf.", and was "... card sits in one slot of the shelf." []"#,
        ],
    ),
    ("level", "height", &["renamed height: it was level []"]),
    ("basics", "common", &["renamed common: it was basics []"]),
    ("999 5 }", "999 55 }", &["re-registered level: its registration is now 2.999.55, and was 2.999.5 [<>]"]),
    ("GET-REPLACE", "GET", &["narrowed basics level: its access is now GET, and was GET-REPLACE [>]"]),
    ("colour GET", "colour GET-REPLACE", &["widened extras colour: its access is now GET-REPLACE, and was GET []"]),
    (
        r#"basics; CONDITIONAL PACKAGES extras PRESENT IF "it can""#,
        "basics, extras",
        &["narrowed card extras: the package is now mandatory, and was conditional []"],
    ),
    (
        "CHARACTERIZED BY basics; CONDITIONAL PACKAGES",
        r#"CONDITIONAL PACKAGES basics PRESENT IF "so","#,
        &["widened card basics: the package is now conditional, and was mandatory [>]"],
    ),
    ("it can", "it must", &[r#"changed card extras: its PRESENT IF is now "it must", and was "it can" []"#]),
    (
        " PERMITTED VALUES M.Low",
        "",
        &["widened basics level: PERMITTED VALUES: its range is now 0..9, and was 0..5 [<]"],
    ),
    (
        "VALUES M.Least",
        "VALUES M.Low",
        &["widened basics level: REQUIRED VALUES: its range is now 0..5, and was 0..1 []"],
    ),
    ("VALUE M.usual", "VALUE M.other", &["changed basics level: its DEFAULT VALUE is now 2, and was 1 []"]),
    (
        "EQUALITY, ORDERING",
        "EQUALITY",
        &["narrowed cardId: MATCHES FOR is now (EQUALITY), and was (EQUALITY, ORDERING) [>]"],
    ),
    ("GET-REPLACE tooHigh", "GET-REPLACE", &["narrowed basics level: it no longer has the parameter tooHigh [>]"]),
    ("SPECIFIC-ERROR", "EVENT-INFO", &["changed tooHigh: its CONTEXT is now EVENT-INFO, and was SPECIFIC-ERROR [<>]"]),
    ("ACTIONS restart;", "", &["removed basics restart: the package no longer has this action [>]"]),
    (" WITH REPLY SYNTAX M.Id;", "", &["changed restart reply: its syntax is now none, and was Id [<>]"]),
    ("CREATE; ", "", &["narrowed card-card: it no longer permits CREATE [>]"]),
    (
        "ELEMENTS colour;",
        "ELEMENTS colour; FIXED;",
        &[r#"changed looks: what else it says is now "FIXED", and was "" []"#],
    ),
    ("lineCard MANAGED OBJECT CLASS DERIVED FROM card; REGISTERED AS { 2 999 2 };", "", &["removed lineCard:  [>]"]),
];

#[test]
fn each_edit_of_a_template_is_described_once() {
    let wrong = EDITS.iter().filter_map(|(old, new, expected)| {
        assert!(RELEASE.contains(old), "{old}");
        let found = changes(RELEASE, &RELEASE.replace(old, new));
        (found != *expected).then(|| format!("{old} to {new}: {found:#?}"))
    });
    assert_eq!(wrong.collect_vec().join("\n"), "");
}

#[test]
fn an_attribute_that_moves_to_another_mandatory_package_breaks_nothing() {
    let moved =
        RELEASE.replace("cardId GET, ", "").replace("BY basics;", "BY basics, naming PACKAGE ATTRIBUTES cardId GET;;;");
    let found = changes(RELEASE, &moved);
    assert!(found.len() == 3 && found.iter().all(|change| change.ends_with("[]")), "{found:#?}");
}

#[test]
fn what_an_error_hides_is_not_comparable_and_is_no_other_change() {
    for (old, new, subject) in [
        ("VALUE M.usual", "VALUE M.missing", "basics"),
        ("ATTRIBUTES colour", "ATTRIBUTES color", "extras"),
        ("MODE CONFIRMED;", "MODE CONFIRMED", "restart"),
        ("\nlooks ", "\nsome stray words;\nlooks ", "release.gdmo"),
    ] {
        let found = changes(RELEASE, &RELEASE.replace(old, new));
        let start = format!("not comparable {subject}: it is broken in the new release");
        assert!(found.iter().any(|change| change.starts_with(&start)), "{found:#?}");
        assert!(found.iter().all(|change| change.starts_with("not comparable")), "{found:#?}");
    }
}

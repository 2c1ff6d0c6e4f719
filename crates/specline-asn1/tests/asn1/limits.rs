//! Extreme input is refused by name, and large input is read. Tests run on threads of 2 MB, which is part of the claim.

use itertools::Itertools;
use specline_asn1::{Tag, ber};
use specline_source::{MAX_NESTING, Topic};

use crate::support::{Loaded, rough, sound, tagged};

/// For each form of nesting: what stands before it, opens a level, lies innermost, and closes a level.
const NESTINGS: [[&str; 4]; 10] = [
    ["T ::= ", "SEQUENCE { a ", "NULL", " }"],
    ["T ::= ", "CHOICE { a [0] ", "NULL", " }"],
    ["T ::= ", "SET OF ", "NULL", ""],
    ["T ::= ", "[1] ", "NULL", ""],
    ["T ::= INTEGER ", "(", "1", ")"],
    ["T ::= ", "INTEGER (INCLUDES ", "INTEGER", ")"],
    ["L ::= SET OF L  T ::= L ", "(WITH COMPONENT ", "(SIZE (1))", ")"],
    ["P { X } ::= SET OF X  T ::= ", "P { ", "NULL", " }"],
    ["L ::= SET OF L  v L ::= ", "{", "", "}"],
    ["C ::= CHOICE { a [0] C, b NULL }  v C ::= ", "a : ", "b : NULL", ""],
];

fn nested([before, open, inner, close]: [&str; 4], depth: usize) -> Loaded {
    rough(&format!("{before}{}{inner}{}\nAfter ::= NULL", open.repeat(depth), close.repeat(depth)))
}

fn lines(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|index| line(index, index + 1)).join("\n")
}

#[track_caller]
fn assert_refused_by_a_limit(loaded: &Loaded) {
    assert!(!loaded.problems.is_empty());
    for problem in &loaded.problems {
        assert!(problem.topic == Topic::Limit && problem.message.contains("limit of"), "{problem}");
    }
}

#[test]
fn a_hundred_thousand_levels_are_refused() {
    for nesting in NESTINGS {
        let loaded = nested(nesting, 100_000);
        loaded.one_problem(&["limit of 100"]);
        assert!(loaded.is_usable("After"));
    }
}

#[test]
fn every_depth_near_the_limit_is_read_or_refused() {
    for nesting in NESTINGS {
        nested(nesting, 40).clean();
        for depth in [49, 50, 97, 98, 99, 100, 101] {
            let problems = nested(nesting, depth).problems;
            assert!(problems.iter().all(|problem| problem.topic == Topic::Limit), "{}", problems[0]);
        }
    }
}

#[test]
fn circles_are_named() {
    rough("A ::= B  B ::= [0] C  C ::= A (1)").one_problem(&["defined only by itself"]);
    rough("a INTEGER ::= b  b INTEGER ::= a").one_problem(&["defined only by itself"]);
    rough("A ::= SEQUENCE { COMPONENTS OF A }").one_problem(&["its own components"]);
    rough("A ::= INTEGER (INCLUDES B)  B ::= INTEGER (INCLUDES A)").one_problem(&["includes itself"]);
    rough("A ::= CHOICE { a A, b NULL }").one_problem(&["leads back to its own CHOICE"]);
}

#[test]
fn a_type_with_no_finite_value_is_named() {
    for body in [
        "A ::= SEQUENCE { a A }",
        "A ::= SEQUENCE { b B }  B ::= CHOICE { x [0] A, y [1] A }",
        "A ::= SEQUENCE { more SET SIZE (1..2) OF A }",
        "A ::= SEQUENCE SIZE (1) OF A",
    ] {
        rough(body).one_problem(&["no finite value"]);
    }
    let two = rough("A ::= SEQUENCE { b B, a A }  B ::= SEQUENCE { b B }");
    assert_eq!((two.problems.len(), two.is_usable("A"), two.is_usable("B")), (2, false, false));
    sound("A ::= SEQUENCE { a A OPTIONAL, b SET OF A }");
}

#[test]
#[ignore = "slow"]
fn what_doubles_sixty_times_is_shared_or_refused() {
    sound(&(lines(60, |n, next| format!("T{n} ::= SEQUENCE {{ a T{next}, b T{next} }}")) + " T60 ::= NULL"));
    for (line, last) in [
        ("v@ L ::= { v#, v# }", "v60 L ::= { }  L ::= SEQUENCE OF L"),
        ("v@ IA5String ::= { v#, v# }", "v60 IA5String ::= \"ab\""),
        ("T@ ::= INTEGER (T# | T#)", "T60 ::= INTEGER (1)"),
        ("P@ { X } ::= SEQUENCE { a P# { SET OF X }, b P# { [0] X } }", "P60 { X } ::= X  T ::= P0 { NULL }"),
    ] {
        let doubling = lines(60, |n, next| line.replace('@', &n.to_string()).replace('#', &next.to_string()));
        assert_refused_by_a_limit(&rough(&format!("{doubling}\n{last}")));
    }
}

#[test]
fn untagged_choices_that_double_do_not_hold_up_the_decoder() {
    for last in ["ANY", "Undefined"] {
        let doubling = lines(60, |n, next| format!("T{n} ::= CHOICE {{ a T{next}, b T{next} }}"));
        let loaded = rough(&format!("{doubling} T60 ::= {last}"));
        assert_eq!(loaded.receive("T0", "05 00").is_ok(), last == "ANY");
    }
}

#[test]
fn long_chains_need_no_deep_stack() {
    sound(&(lines(20_000, |n, next| format!("T{n} ::= SEQUENCE {{ a T{next} }}")) + " T20000 ::= NULL"));
    sound(&(String::from("T0 ::= NULL\n") + &lines(20_000, |n, next| format!("T{next} ::= T{n}"))));
    for (line, last) in [
        ("T@ ::= T#", "T2000 ::= NULL"),
        ("v@ INTEGER ::= v#", "v2000 INTEGER ::= 1"),
        ("v@ L ::= { v# }", "v2000 L ::= { }  L ::= SET OF L"),
        ("v@ OBJECT IDENTIFIER ::= { v# 1 }", "v2000 OBJECT IDENTIFIER ::= { 2 999 }"),
        ("T@ ::= SEQUENCE { COMPONENTS OF T# }", "T2000 ::= SEQUENCE { a NULL }"),
        ("S@ C ::= { S# }", "S2000 C ::= { ... }  C ::= CLASS { &id INTEGER }"),
    ] {
        let chain = lines(2000, |n, next| line.replace('@', &n.to_string()).replace('#', &next.to_string()));
        assert_refused_by_a_limit(&rough(&format!("{chain}\n{last}")));
    }
}

#[test]
#[ignore = "slow"]
fn wide_types_are_read() {
    const WIDTH: usize = 20_000;
    let each = |item: &str| (0..WIDTH).map(|n| item.replace('@', &n.to_string())).join(", ");
    let body = format!(
        "A ::= SEQUENCE {{ {} }} B ::= CHOICE {{ {} }} C ::= SEQUENCE {{ {} }} D ::= ENUMERATED {{ {} }}",
        each("a@ NULL OPTIONAL"),
        each("a@ NULL"),
        each("NULL"),
        each("a@")
    );
    let loaded = tagged("AUTOMATIC", &body);
    assert_eq!(["A", "B", "C"].map(|name| loaded.schema.kind(loaded.ty(name)).members().len()), [WIDTH; 3]);
    assert_eq!(rough(&format!("A ::= CHOICE {{ {} }}", each("a@ NULL"))).problems.len(), WIDTH - 1);
    assert_eq!(rough(&lines(WIDTH, |n, _| format!("Type{n} ::= Typo{n}"))).problems.len(), WIDTH);
}

#[test]
fn deep_encodings_are_refused() {
    let loaded = sound("L ::= SEQUENCE OF L  S ::= OCTET STRING");
    for (ty, open) in [("L", "3080"), ("S", "2480")] {
        let error = loaded.receive(ty, &(open.repeat(100_000) + &"0000".repeat(100_000))).unwrap_err();
        assert!(error.contains("limit of 100"), "{error}");
    }
    let deepest = (0..MAX_NESTING).fold(vec![], |inner, _| {
        let mut outer = vec![];
        ber::write_nested(Tag::universal(16), &mut outer, |out| out.extend(inner));
        outer
    });
    assert_eq!(loaded.receive("L", &hex::encode(deepest)).unwrap().matches('{').count(), MAX_NESTING);
}

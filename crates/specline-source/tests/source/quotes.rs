//! Where a quoted text ends in plans, rules and scripts.

use specline_source::parse::quoted;
use specline_source::{Dialect, Phrase, SourceFile, TokenKind};

/// The contents of each text, and `unclosed` with its line for each quote that opens none.
fn texts(plan: &str) -> Vec<String> {
    let tokens = Phrase::lex(&SourceFile::new("a.plan", plan), Dialect::Plan);
    let describe = |at| match quoted(at) {
        Ok((_, text)) => Some(text),
        Err(_) => (at.kind() == TokenKind::Invalid).then(|| format!("unclosed {}", at.span().line())),
    };
    tokens.input().onward().filter_map(describe).collect()
}

#[test]
fn mismatched_quotes_read_as_typed() {
    let styles = [("\"", "\""), ("“", "”"), ("“", "\""), ("\"", "”")];
    for (first, second) in styles.iter().flat_map(|first| styles.iter().map(move |second| (first, second))) {
        let (a, b) = (format!("{}a{}", first.0, first.1), format!("{}b{}", second.0, second.1));
        for plan in [
            format!("TEST t REQUIREMENT {a}\nSET x\nTEST u REQUIREMENT {b}"),
            format!("SET x ({a}) -- why\r\nSET x ({b})"),
            format!("SET x ({a} |\n {b})"),
        ] {
            assert_eq!(texts(&plan), ["a", "b"], "{plan}");
        }
    }
    for plan in ["(“a\", “b”)", "(“a\", \"b”)", "(\"a”, \"b\")"] {
        assert_eq!(texts(plan), ["a", "b"], "{plan}");
    }
}

#[test]
fn quotes_inside_a_text_stay() {
    for (plan, text) in [
        ("\"a”, “b\"", "a”, “b"),
        ("\"a”) \"\"b\"", "a”) \"b"),
        ("“say \"a\", \"b\"”", "say \"a\", \"b\""),
        ("“5\", 6\" or 7\"”", "5\", 6\" or 7\""),
        ("\"say “a”\n  again\"", "say “a”again"),
        ("“a 5\" disk\n  fits”", "a 5\" diskfits"),
    ] {
        assert_eq!(texts(plan), [text], "{plan}");
    }
}

#[test]
fn a_text_may_run_over_several_lines() {
    for line in [
        "set it up",
        "Test it",
        "SETTINGS",
        "TEST-7 says",
        "note: none",
        "(see 4)",
        "userLabel (a) is set",
        "userLabel",
    ] {
        assert_eq!(texts(&format!("(\"first (a)\n  {line}\")")), [format!("first (a){line}")]);
    }
}

#[test]
fn a_text_does_not_run_into_a_statement() {
    for line in ["SET x", "a: GET x", "{ SET x", "TEST b", "CASE", "COVER PAIRS", "RULE r", "a.b := 1", "EXPECT ANY"] {
        for (open, close) in [('"', '"'), ('“', '”')] {
            for line_break in ["\n", "\r\n"] {
                let plan = format!("REQUIREMENT {open}R-1{line_break}  {line} R-2{close}");
                assert_eq!(texts(&plan), ["unclosed 1", "unclosed 2"], "{plan}");
            }
        }
    }
    assert_eq!(texts("userLabel (\"a\nuserLabel (b\")"), ["unclosed 1", "unclosed 2"]);
    assert_eq!(texts("REQUIREMENT \"a\ndegradeThreshold (3)\nb\""), ["unclosed 1", "unclosed 3"]);
    assert_eq!(texts("label (\"a)\nlabel (b\")"), ["unclosed 1", "unclosed 2"]);
    assert_eq!(texts("USE \"a\nlabel (\"b\")"), ["unclosed 1", "b"]);
    assert_eq!(texts("USE “a\nlabel (“b”)"), ["unclosed 1", "b"]);
}

//! Any text can become an identifier or a string literal of generated Rust.

fn index(folders: &[&str]) -> String {
    let mut text = vec![];
    specline_emit::rust::index(folders.iter().copied(), "tests.rs", &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

#[test]
fn any_name_gives_a_distinct_identifier() {
    let text = index(&["cross-connect", "Cross Connect", "match", "1+1", "é"]);
    let modules: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    assert_eq!(modules, ["cross_connect", "cross_connect_2", "plan_match", "plan_1_1", "plan"]);
}

#[test]
fn no_text_can_close_its_literal() {
    assert!(index(&[r#"label "a""#]).contains(r##"#[path = r#"label "a"/tests.rs"#]"##));
    assert!(index(&["\"#); evil(\n"]).contains(r##"#[path = "\"#); evil(\n/tests.rs"]"##));
}

//! The DOCTYPE, entities, limits and syntax errors of XML.

use itertools::Itertools;

use crate::{STEP, import, scenario};

#[track_caller]
fn assert_refused(xml: &str, expected: &str) {
    let error = import(xml).unwrap_err();
    assert!(error.starts_with(expected), "{error}");
}

#[test]
fn a_doctype_has_no_effect() {
    let plain = scenario(STEP);
    for doctype in [
        "<!DOCTYPE scenarios SYSTEM 'missing.dtd'>",
        "<!DOCTYPE scenarios PUBLIC '-//UCM//DTD' 'missing.dtd'>",
        "<!DOCTYPE scenarios [<!ENTITY a 'x'><!ENTITY b '&a;&a;'><!ATTLIST do component-name CDATA 'other'>]>",
        "<!DOCTYPE scenarios [<!ENTITY % more SYSTEM 'missing.dtd'> %more; ]>",
    ] {
        assert_eq!(import(format!("{doctype}{plain}")).unwrap(), import(&plain).unwrap(), "{doctype}");
    }
}

#[test]
fn only_predefined_entities_and_character_references_are_expanded() {
    let condition = "<condition label='&lt;&gt;&amp;&quot;&apos;&#65;&#x42; %c; &amp;d;'/>";
    let files = import(scenario(&format!("<!-- &a; & --><![CDATA[&b;]]>{condition}{STEP}"))).unwrap();
    assert!(files[1].1.contains("-- Condition <>&\"'AB %c; &d;\n"));

    let bomb = (1..10).map(|n| format!("<!ENTITY e{n} '{}'>", format!("&e{};", n - 1).repeat(10))).join("");
    let doctype = format!("<!DOCTYPE scenarios [<!ENTITY e0 'a'>{bomb}<!ENTITY é·1 'b'><!ENTITY file SYSTEM 'x'>]>");
    for entity in ["&e0;", "&e9;", "&é·1;", "&file;", "&undeclared;"] {
        let in_attribute = scenario(&format!("<do name='{entity}'/>"));
        assert_refused(&format!("{doctype}{in_attribute}"), &format!("2:11: the entity `{entity}` cannot be used"));
        assert_refused(&format!("{doctype}{}", scenario(entity)), &format!("2:1: the entity `{entity}`"));
    }
}

#[test]
fn nesting_is_limited() {
    let nested = |depth| scenario(&format!("{}{STEP}{}", "<seq>\n".repeat(depth), "</seq>".repeat(depth)));
    assert!(import(nested(96)).is_ok());
    assert_refused(&nested(97), "99:2: nesting deeper than the limit of 100");
    assert_refused(&nested(60_000), "99:2: nesting deeper than the limit of 100");
    // The parser gives up by itself at this depth.
    assert_refused(&nested(70_000), "99:2: nesting deeper than the limit of 100");
}

#[test]
fn attributes_and_namespaces_are_limited() {
    for (prefix, error) in [
        ("a", "3:2: more attributes than the limit of 100"),
        ("xmlns:a", "3:2: more namespace declarations than the limit of 100"),
    ] {
        let attributes = |count| (0..count).map(|n| format!("{prefix}{n}='x'")).join(" ");
        // None of this may be mistaken for the tag at fault.
        let decoy = format!("<!-- > <seq {0}> --><![CDATA[<seq {0}>]]><seq name=\">{0}\"/>{0}", attributes(200));
        let with = |count| scenario(&format!("{decoy}\n<seq {}/>\n{STEP}", attributes(count)));
        assert!(import(with(100)).is_ok());
        assert_refused(&with(101), error);
        assert_refused(&with(100_000), error);
    }
}

#[test]
fn a_syntax_error_has_its_place_and_cause() {
    for (xml, error) in [
        (scenario("<par></seq>"), "2:6: expected `</par>`, but found `</seq>`"),
        (scenario("<do name='é && b'/>"), "2:13: a bare `&`"),
        (scenario("<do name='é && b'/>").replace('\n', "\r"), "2:13: a bare `&`"),
        (scenario("<do name='&#0;'/>"), "2:11: this is not a valid character reference"),
        (scenario("<do type=Start/>"), "2:10: a broken attribute: expected a quote"),
        (scenario("<do a='' a=''/>"), "2:10: a broken attribute: attribute 'a' is already defined"),
        (scenario("<!-- a -- b -->"), "2:1: this is not well-formed XML: comment contains '--'"),
        ("<scenarios>\n<group>\n".into(), "2:8: the file ends before `</group>`"),
        ("<scenarios>\n<group name='a".into(), "2:15: the file ends in the middle of a tag"),
        ("<scenarios/>\n<scenarios/>".into(), "2:1: this is not XML"),
        ("\nTEST x".into(), "2:1: this is not XML"),
        ("<!-- -->".into(), "1:1: the file holds no element"),
    ] {
        assert_refused(&xml, error);
    }
}

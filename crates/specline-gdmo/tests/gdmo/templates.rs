//! The nine templates, in the many ways that they are written.

use specline_asn1::{Extent, Value};
use specline_gdmo::{Action, AttributeGroup, Behaviour, Class, Definitions, NameBinding, Notification, Parameter};
use specline_source::Disk;

use crate::support::{Questions, files, in_workspace, sound};

const LEVEL: &str = "level ATTRIBUTE WITH ATTRIBUTE SYNTAX S.Level; REGISTERED AS { lab 1 };";

#[test]
fn behaviour_text_is_read_whole() {
    for (written, text) in [
        (r#""one; -- two ""three""""#, r#"one; -- two "three""#),
        (r#"!one; "two -- three!!!"#, r#"one; "two -- three!"#),
        ("*one;\n  two's*", "one;\ntwo's"),
        ("'one; two''s'", "one; two's"),
        ("“one; two”", "one; two"),
        ("one; then -- two's\n  \"three", "one; then -- two's\n\"three"),
    ] {
        let model = sound(&format!("b BEHAVIOUR DEFINED AS {written};\n{LEVEL}"));
        assert_eq!(model.template::<Behaviour>("b").text(), text);
        assert_eq!(model.syntax("level"), "INTEGER");
    }
}

#[test]
fn early_spellings_are_read() {
    let model = sound(
        "p PACKAGE BEHAVIOUR DEFINITIONS b BEHAVIOR DEFINED AS !so!;;; c MANAGED OBJECT CLASS CHARACTERISED BY p;;",
    );
    let package = &model[model.template::<Class>("c").packages[0].package];
    assert_eq!(model[package.head.behaviours[0]].text(), "so");
}

#[test]
fn conditions_need_no_delimiters() {
    let model = sound(
        "p PACKAGE REGISTERED AS { lab 1 }; q PACKAGE REGISTERED AS { lab 2 };
         c MANAGED OBJECT CLASS CONDITIONAL PACKAGES p PRESENT IF it is, or was, there, q PRESENT IF !else!;
         REGISTERED AS { lab 3 };",
    );
    let conditions = model.template::<Class>("c").packages.iter().filter_map(|used| used.condition_text());
    assert_eq!(conditions.collect::<Vec<_>>(), ["it is, or was, there", "else"]);
}

#[test]
fn templates_nest_and_properties_come_in_any_order() {
    let model = sound(&format!(
        r#"{LEVEL} card MANAGED OBJECT CLASS CHARACTERIZED BY own PACKAGE ATTRIBUTES
            level GET-REPLACE PERMITTED VALUES S.Low REPLACE-WITH-DEFAULT DEFAULT VALUE S.one,
            copy ATTRIBUTE DERIVED FROM level;; NO-MODIFY SET-BY-CREATE GET
                INITIAL VALUE DERIVATION RULE how BEHAVIOUR DEFINED AS "by itself";;;;"#
    ));
    assert_eq!(model.fields("card"), ["level GET-REPLACE REPLACE-WITH-DEFAULT", "copy GET SET-BY-CREATE NO-MODIFY"]);
    let card = model.template::<Class>("card");
    let [level, copy] = &card.fields[..] else { panic!() };
    assert_eq!(level.default, Some(Value::integer(1)));
    assert_eq!(model.schema.integers(level.syntax.clone().unwrap(), Extent::Known).to_string(), "0..3");
    assert!(copy.is_initialized && copy.initial.is_none());
    assert!(card.head.oid().unwrap_err().message.contains("no `REGISTERED AS`"));
}

#[test]
fn a_subclass_combines_what_it_inherits() {
    let model = sound(&format!(
        r#"{LEVEL} read PACKAGE ATTRIBUTES level GET;; write PACKAGE ATTRIBUTES level REPLACE;;
        a MANAGED OBJECT CLASS DERIVED FROM "X.721":top; CONDITIONAL PACKAGES read PRESENT IF !so!;;
        b MANAGED OBJECT CLASS DERIVED FROM "X.721":top; CHARACTERIZED BY write;;
        c MANAGED OBJECT CLASS DERIVED FROM a, b;;"#
    ));
    assert_eq!(model.fields("c"), ["level GET-REPLACE"]);
    let is_conditional = |class| model.template::<Class>(class).fields.last().unwrap().is_conditional;
    assert_eq!((is_conditional("a"), is_conditional("c")), (true, false));
    assert_eq!(model.template::<Class>("c").ancestors.len(), 3);
}

#[test]
fn the_other_templates() {
    let model = sound(&format!(
        r#"{LEVEL} c MANAGED OBJECT CLASS REGISTERED AS {{ lab 2 }};
        go ACTION MODE CONFIRMED; PARAMETERS why; WITH REPLY SYNTAX S.Low; REGISTERED AS {{ lab 3 }};
        done NOTIFICATION WITH INFORMATION SYNTAX S.Level AND ATTRIBUTE IDS to level; REGISTERED AS {{ lab 4 }};
        why PARAMETER CONTEXT SPECIFIC-ERROR; ATTRIBUTE level; REGISTERED AS {{ lab 5 }};
        all ATTRIBUTE GROUP GROUP ELEMENTS level; FIXED; DESCRIPTION !every one; each!; REGISTERED AS {{ lab 6 }};
        under NAME BINDING SUBORDINATE OBJECT CLASS c AND SUBCLASSES; NAMED BY SUPERIOR OBJECT CLASS "X.721":system;
            WITH ATTRIBUTE level; DELETE DELETES-CONTAINED-OBJECTS; REGISTERED AS {{ lab 7 }};"#
    ));
    let (go, under) = (model.template::<Action>("go"), model.template::<NameBinding>("under"));
    assert!(go.is_confirmed && matches!((&go.information, &go.reply), (Ok(None), Ok(Some(_)))));
    assert!(under.subordinate_subclasses && !under.allows_create);
    assert_eq!(&*model.template::<Notification>("done").attribute_ids[0].0, "to");
    assert_eq!(model.template::<Parameter>("why").syntax.clone().unwrap(), model.ty("Level"));
    assert_eq!(model.template::<AttributeGroup>("all").elements.len(), 1);
}

#[test]
fn rules_and_relationships_are_passed_over() {
    let model = sound(&format!(
        "one CONSTRAINT RULE OBJECT CLASS a; IS RELATED TO b; USING ATTRIBUTE c; ACCORDING TO RULE SET SIZE(1) OF CHOICE {{ b }};;
         two SUBORDINATION RULE SUPERIOR OBJECT CLASS a; NAMES SUBORDINATES b; ACCORDING TO RULE SET OF b;;
         three RELATIONSHIP CLASS BEHAVIOUR told BEHAVIOUR DEFINED AS !so!;; SUPPORTS QUERY; REGISTERED AS {{ lab 9 }};
         {LEVEL}"
    ));
    assert_eq!(model.template::<Behaviour>("told").text(), "so");
    assert_eq!(model.counts().attributes, 1);
}

#[test]
fn names_reach_through_modules() {
    let model = files(&[(
        "all.gdmo",
        "a ATTRIBUTE WITH ATTRIBUTE SYNTAX Outer.Flag; REGISTERED AS { Inner.arc x(98) };
         Outer DEFINITIONS ::= BEGIN IMPORTS Flag FROM Inner; END
         Inner DEFINITIONS ::= BEGIN Flag ::= BOOLEAN  arc OBJECT IDENTIFIER ::= { 2 999 } END",
    )])
    .clean();
    assert_eq!((model.syntax("a"), &*model.oid::<specline_gdmo::Attribute>("a")), ("BOOLEAN", "2.999.98"));
}

#[test]
fn the_example_has_no_problem() {
    let model = Definitions::read(&Disk, &[in_workspace("crates/specline-cli/example/gdmo")], &[]).resolve().clean();
    let value = "crossConnUni : { from { sN 1, inst 1 }, to { sN 2, inst 1 } }";
    assert_eq!(model.encoding("ConnectionChoice", value), "a01030060201010201013006020102020101");
}

//! What templates say about naming, deletion, modification, matching and parameters is kept in the model.

use specline_asn1::{Strictness, Value};
use specline_gdmo::{Attribute, Class, ContainedObjects, MatchingRule, NameBinding, Parameter, ParameterContext};

use crate::support::{Questions, rough, sound};

const LEVEL: &str = "level ATTRIBUTE WITH ATTRIBUTE SYNTAX S.Level; MATCHES FOR EQUALITY; REGISTERED AS { S.lab 1 };";

#[test]
fn a_name_binding_keeps_its_modifiers() {
    use ContainedObjects::*;
    for (clauses, expected) in [
        ("CREATE; DELETE;", (false, false, Unstated)),
        ("CREATE WITH-AUTOMATIC-INSTANCE-NAMING; DELETE DELETES-CONTAINED-OBJECTS;", (true, false, AreDeleted)),
        ("CREATE WITH-REFERENCE-OBJECT; DELETE ONLY-IF-NO-CONTAINED-OBJECTS;", (false, true, PreventDeletion)),
        ("CREATE WITH-REFERENCE-OBJECT, WITH-AUTOMATIC-INSTANCE-NAMING;", (true, true, Unstated)),
    ] {
        let model = sound(&format!(
            "{LEVEL} unit MANAGED OBJECT CLASS REGISTERED AS {{ S.lab 2 }};
             nested NAME BINDING SUBORDINATE OBJECT CLASS unit; NAMED BY SUPERIOR OBJECT CLASS unit;
                 WITH ATTRIBUTE level; {clauses} REGISTERED AS {{ S.lab 3 }};"
        ));
        let binding = model.template::<NameBinding>("nested");
        assert_eq!((binding.names_automatically, binding.takes_reference, binding.contained), expected, "{clauses}");
    }
}

#[test]
fn a_parameter_has_its_context_and_its_attributes_registration() {
    let model = sound(&format!(
        "{LEVEL} tooHigh PARAMETER CONTEXT SPECIFIC-ERROR; ATTRIBUTE level;;
         reached PARAMETER CONTEXT EVENT-INFO; ATTRIBUTE level;;
         inside PARAMETER CONTEXT S.Report.extra; WITH SYNTAX S.Low; REGISTERED AS {{ S.lab 2 }};"
    ));
    let contexts = ["tooHigh", "reached", "inside"].map(|label| model.template::<Parameter>(label).context);
    assert_eq!(contexts, [ParameterContext::SpecificError, ParameterContext::EventInfo, ParameterContext::Field]);
    assert_eq!(model.oid::<Parameter>("tooHigh"), "2.999.1");
}

#[test]
fn a_derived_attribute_adds_to_the_matching_rules() {
    let model = sound(&format!("{LEVEL} peak ATTRIBUTE DERIVED FROM level; MATCHES FOR ORDERING;;"));
    assert_eq!(model.template::<Attribute>("peak").matches_for, [MatchingRule::Equality, MatchingRule::Ordering]);
    assert_eq!(model.template::<Attribute>("level").matches_for, [MatchingRule::Equality]);
}

#[test]
fn a_misspelt_matching_rule_is_reported_and_spoils_nothing_else() {
    let model = rough("peak ATTRIBUTE WITH ATTRIBUTE SYNTAX S.Level; MATCHES FOR EQUALTY, ORDERING;;");
    let [problem] = &model.problems[..] else { panic!("{:?}", model.problems) };
    assert_eq!((problem.span.text(), problem.is_error()), ("EQUALTY", false));
    assert_eq!(model.syntax("peak"), "INTEGER");
    assert_eq!(model.template::<Attribute>("peak").matches_for, [MatchingRule::Ordering]);
}

#[test]
fn no_package_can_lift_no_modify() {
    let text = |added: &str| {
        format!(
            "{LEVEL} base MANAGED OBJECT CLASS CHARACTERIZED BY one PACKAGE ATTRIBUTES level GET NO-MODIFY;;;;
             heir MANAGED OBJECT CLASS DERIVED FROM base; CHARACTERIZED BY two PACKAGE ATTRIBUTES level {added};;;;
             later MANAGED OBJECT CLASS DERIVED FROM heir;;"
        )
    };
    for added in ["REPLACE", "ADD", "REMOVE", "GET-REPLACE"] {
        let model = rough(&text(added));
        let [problem] = &model.problems[..] else { panic!("{:?}", model.problems) };
        assert_eq!(problem.message, format!("`level` is NO-MODIFY, so no package may make it {added}"));
        assert_eq!(model.template::<Class>("later").fields[0].access.to_string(), "GET NO-MODIFY");
    }
    sound(&text("REPLACE-WITH-DEFAULT"));
}

#[test]
fn an_object_without_a_package_has_neither_its_access_nor_its_permitted_values() {
    let model = sound(&format!(
        "{LEVEL} unit MANAGED OBJECT CLASS CHARACTERIZED BY one PACKAGE ATTRIBUTES level GET;;;
         CONDITIONAL PACKAGES two PACKAGE ATTRIBUTES level PERMITTED VALUES S.Low REPLACE;; PRESENT IF \"tunable\";;"
    ));
    let (class, unit) = model.all::<Class>().find(|(_, class)| class.head.name() == "unit").unwrap();
    let field = &unit.fields[0];
    let seven = Value::integer(7);
    let widest = field.widest_syntax.clone().unwrap();
    assert!(model.schema.conform(widest, &seven, Strictness::Known).is_ok());
    assert!(model.schema.conform(field.syntax.clone().unwrap(), &seven, Strictness::Known).is_err());
    for is_tunable in [false, true] {
        let own = model.capabilities(class, field.attribute, |used| is_tunable || used.condition.is_none()).unwrap();
        assert_eq!(own.access.replace, is_tunable);
        assert_eq!(own.permits(&model.schema, widest, &seven, Strictness::Known), !is_tunable);
    }
}

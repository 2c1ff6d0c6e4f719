//! Each fault of an object gives its one finding, and each thing that the model allows gives none.

use super::*;

#[track_caller]
fn assert_with(definitions: &str, objects: &[Object], expected: &[&str]) {
    assert_findings(&statement_of(&lab_with(definitions, objects), "e.inventory"), expected);
}

/// Checks a shelf with these objects under it.
#[track_caller]
fn assert_shelf(objects: &[Object], expected: &[&str]) {
    assert_with(DEFINITIONS, &[&[shelf()], objects].concat(), expected);
}

fn labelled() -> Object {
    card().with(LABEL, "190161").with(SITE, "190162")
}

#[test]
fn what_the_model_allows_conforms() {
    let allowed = [
        card(),
        card().listing(&[]),
        labelled(),
        labelled().listing(&[1]),
        card().listing(&[2]).with(LEVEL, &integer(10)),
        card().with(SECRET, &integer(1)),
        // An unregistered package, with values that a later version of their types might add.
        card().listing(&[]).with(MODE, "0A0109").with(PAIR, "30060201010101FF"),
        // The naming attribute, with its length in the long form.
        card().with(ID, "02810101"),
        card().of_class(3),
        card().of_class(3).acting_as(&[2]),
        // A class that the definitions lack, with a binding, a package and an attribute of its own.
        card().of_class(77).acting_as(&[2]).bound_by(77).listing(&[77]).with("2.999.7.77", "0500"),
    ];
    for object in allowed {
        assert_shelf(&[object], &[]);
    }
    assert_shelf(&[port(), card()], &[]);
    assert_shelf(&[card().of_class(3), card_at(&[1, 1, 2]).bound_by(3)], &[]);
    assert_shelf(&[card().of_class(3).acting_as(&[2]), port().of_class(5).acting_as(&[4])], &[]);
    // The top of the element has a name under a network.
    assert_with(DEFINITIONS, &[Object::new(1, 99, &[7, 1]), card_at(&[7, 1, 1])], &[]);
}

#[test]
fn each_fault_of_packages_and_values_is_a_gap() {
    let twice = Object { attributes: [card().attributes, vec![(LEVEL.into(), integer(1))]].concat(), ..card() };
    let faults = [
        (card().without(LEVEL), "`level` is missing, although the mandatory package `cardPackage` has it"),
        (card().without(LEVEL).listing(&[2]), "`level` is missing, although the mandatory package"),
        (card().without(NAME_BINDING), "`nameBinding` is missing"),
        (labelled().listing(&[1]).without(SITE), "`site` is missing, although `packages` lists `labelPackage`"),
        (labelled().without(SITE), "`site` is missing, although the object has a part of the conditional package"),
        (card().listing(&[]).with(MODE, "0A0100"), "`pair` is missing, although the object has a part"),
        (card().listing(&[]).with(LABEL, "190161"), "`label` is there, but `packages` does not list `labelPackage`"),
        (card().listing(&[9]), "`packages` lists `2.999.4.9`, which the class does not have"),
        (card().with("2.9.3.2.7.31", "0A0101"), "`administrativeState` is there, but the class does not have it"),
        (card().with("2.999.7.77", "0500"), "`2.999.7.77` is there, but the class does not have it"),
        (twice, "`level` is given twice"),
        (card().with(LEVEL, &integer(101)), "`level` has a value that is outside its syntax"),
        (card().with(LEVEL, "0101FF"), "`level` has a value that is outside its syntax"),
        (card().with(SECRET, &integer(101)), "`secret` has a value that is outside its syntax"),
        (card().with(PACKAGES, "0500"), "`packages` has a value that is outside its syntax"),
        (card().listing(&[2]).with(LEVEL, &integer(11)), "`level` has a value that is outside its PERMITTED VALUES"),
        (card().with(OBJECT_CLASS, &oid("80", 3, 3)), "`objectClass` gives `bigCard`"),
        (card().of_class(77).acting_as(&[2]).without(LEVEL), "`level` is missing"),
    ];
    for (object, message) in faults {
        assert_shelf(&[object], &[&format!("gap: {message}")]);
    }
    assert_shelf(&[card(), port().acting_as(&[2])], &["gap: `level` is missing, although `allomorphs` lists `card`"]);
}

#[test]
fn each_fault_of_naming_is_a_gap() {
    let by_level = Object { name: format!("{}/{LEVEL}='{}'H", shelf().name, integer(50)), ..card() };
    let faults = [
        (vec![Object::new(4, 2, &[1, 1])], "no name binding puts the class under `shelf`"),
        (vec![card().of_class(3), port()], "no name binding puts the class under `bigCard`"),
        (vec![card(), port().of_class(5)], "the class has no name binding: `port-card` does not say AND SUBCLASSES"),
        (vec![by_level], "no name binding names the class by `level`"),
        (vec![card().with(ID, &integer(2))], "`id` has another value than the object's name gives it"),
        (vec![card().bound_by(3)], "`nameBinding` gives `card-card`, but the object is named as `card-shelf` says"),
        (vec![card().bound_by(2)], "`nameBinding` gives `port-card`"),
        (vec![card_at(&[2])], "it has no superior, but its name binding puts it under `shelf`"),
        (vec![card(), card()], "another object has the same name"),
    ];
    for (objects, message) in faults {
        assert_shelf(&objects, &[&format!("gap: {message}")]);
    }
    assert_with(DEFINITIONS, &[shelf().bound_by(1)], &["gap: `nameBinding` gives `card-shelf`, which is for another"]);
}

#[test]
fn what_cannot_be_judged_does_not_conform() {
    assert_shelf(&[card().of_class(77)], &["not judged: the definitions have no class 2.999.3.77"]);
    let under_unknown = ["not judged: the definitions have no class", "not judged: the definitions lack the class of"];
    assert_shelf(&[card().of_class(77), port()], &under_unknown);
    assert_shelf(&[card().bound_by(77)], &["not judged: `nameBinding` gives 2.999.6.77"]);
    assert_shelf(&[port()], &["not judged: its superior was not read"]);
    for part in [vec![card(), port()], vec![card_at(&[1])], vec![port().of_class(5).bound_by(99)]] {
        assert_with(DEFINITIONS, &part, &["not judged: its superior was not read"]);
    }
    lab_with(DEFINITIONS, &[]).specline("conform e.inventory").ends(2, "holds no object");
}

#[test]
fn a_broken_definition_is_neither_a_gap_nor_conformance() {
    let low = card().listing(&[2]).with(LEVEL, &integer(5));
    let breaks = [
        ("Level ::= INTEGER (0..100)", "Level ::= Nothing", "the syntax or the PERMITTED VALUES of `level`"),
        ("Level ::= INTEGER (0..100)", "Level ::= INTEGER (0..nothing)", "the syntax or the PERMITTED VALUES"),
        ("Level (0..10)", "Level (0..nothing)", "the syntax or the PERMITTED VALUES of `level`"),
        ("VALUES Shelf.Low", "VALUES Shelf.Nothing", "the syntax or the PERMITTED VALUES of `level`"),
        ("secret REPLACE", "nothing GET", "a part of the class's definition is broken"),
        ("CLASS shelf;", "CLASS nothing;", "no name binding puts the class under `shelf`"),
    ];
    for (sound, broken, message) in breaks {
        let definitions = DEFINITIONS.replace(sound, broken);
        assert_with(&definitions, &[shelf(), low.clone()], &[&format!("not judged: {message}")]);
    }
    // No object has the package whose values are broken.
    assert_with(&DEFINITIONS.replace("VALUES Shelf.Low", "VALUES Shelf.Nothing"), &[shelf(), card().listing(&[])], &[]);
}

#[test]
fn one_edition_of_a_class_is_enough() {
    let lab = lab_with(DEFINITIONS, &[shelf(), card(), card_at(&[1, 2]).without(LEVEL)]);
    assert_findings(&statement_of(&lab, "e.inventory"), &["gap: `level` is missing"]);
    let later = r#"card MANAGED OBJECT CLASS DERIVED FROM "X.721":top;
        CHARACTERIZED BY slimPackage PACKAGE ATTRIBUTES id GET;;; REGISTERED AS { 2 999 3 2 };"#;
    lab.write("gdmo/later.gdmo", later);
    assert_findings(&statement_of(&lab, "e.inventory"), &[]);
}

#[test]
fn like_gaps_are_one_finding() {
    let cards = (1..=2000).map(|number| {
        let mut card = card_at(&[1, number]).of_class(2 + number as u8 % 2).with(LEVEL, &integer(100 + number));
        card.attributes.rotate_left(number as usize % 3);
        card
    });
    let lab = lab_with(DEFINITIONS, &cards.chain([shelf()]).collect_vec());
    let statement = statement_of(&lab, "e.inventory");
    assert_findings(&statement, &["gap: `level` has a value that is outside its syntax"]);
    let finding = &statement["findings"][0];
    assert_eq!((&finding["objects"], &finding["classes"][1]["objects"]), (&2000.into(), &1000.into()));
    let text = lab.specline("conform e.inventory").ends_with_all(1, &["such as /id=1/id=1\n    101 is outside"]).text;
    assert!(text.lines().count() < 12 && lab.read("conformance/e/conformance.html").len() < 40_000, "{text}");
}

#[test]
#[ignore = "needs ../shared"]
fn a_multiplexer_on_the_real_models_has_only_its_one_gap() {
    let shared = crate::harness::workspace("../shared");
    let lab = Lab::empty();
    lab.copy(&shared.join("faults/lib/adm.inventory"), "adm.inventory");
    lab.copy(&shared.join("faults/lib/x721.fix.gdmo"), "fix.gdmo");
    let models = shared.join("corpus/tmn");
    let outcome = lab.specline(&["conform", "adm.inventory", "--use", models.to_str().unwrap(), "--fix", "fix.gdmo"]);
    outcome.ends_with_all(1, &["gives `equipment-managedElement`", "44 conforming, 4 with a gap, 0 not judged"]);
}

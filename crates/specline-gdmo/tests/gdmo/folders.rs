//! Which files are read, and how documents and modules find each other.

use specline_gdmo::{Attribute, Class};

use crate::support::{Questions, files, on_disk};

const ATTRIBUTE: &str = "a ATTRIBUTE WITH ATTRIBUTE SYNTAX N.T; REGISTERED AS { 2 999 1 };";

fn module(ty: &str) -> String {
    format!("N DEFINITIONS ::= BEGIN T ::= {ty} END")
}

fn class(number: u32) -> String {
    format!("base MANAGED OBJECT CLASS REGISTERED AS {{ 2 999 {number} }};")
}

fn heir_of(document: &str) -> String {
    format!("heir MANAGED OBJECT CLASS DERIVED FROM {document}:base; REGISTERED AS {{ 2 999 0 }};")
}

/// The last arc of the class that `heir` is derived from.
#[track_caller]
fn parent(model: specline_gdmo::Model) -> u128 {
    let model = model.clean();
    model[model.template::<Class>("heir").superclasses[0]].head.oid().unwrap().arcs()[2]
}

#[test]
fn a_folder_is_read_by_extension_in_any_case() {
    let (first, second, null) = (class(1), heir_of("\"one\""), module("NULL"));
    let listed = [("one.GDM", &*first), ("in/two.Gdmo", &second), ("n.ASN1", &null), ("a.asn", ATTRIBUTE)];
    let ignored = [("notes.txt", "?"), (".hidden/x.gdmo", "?"), ("._one.gdmo", "?")];
    let all: Vec<_> = listed.iter().chain(&ignored).map(|(name, text)| (*name, text.as_bytes())).collect();
    let counts = on_disk(&all, "").clean().counts();
    assert_eq!((counts.classes, counts.attributes, counts.modules), (2, 1, 1));
    on_disk(&[], "nowhere").one_problem(&["cannot read", "nowhere"]);
}

#[test]
fn includes_are_followed_even_in_a_circle() {
    let first = format!("--< GDMO.Include\n--  \"more/b.txt\" >--\n{}", heir_of("\"b\""));
    let second = format!("--<GDMO.Include \"../a.gdmo\">--\n{}", class(7));
    assert_eq!(parent(on_disk(&[("a.gdmo", first.as_bytes()), ("more/b.txt", second.as_bytes())], "a.gdmo")), 7);
    on_disk(&[("a.gdmo", b"--<GDMO.Include \"gone\">--")], "").one_problem(&["warning", "\"gone\" is not there"]);
}

#[test]
fn a_document_goes_by_many_names() {
    let header =
        "--< GDMO.Document \"Rec. Y.12.3 (1999)\"\n--  { 2 999 5 } >--\n--< GDMO.Alias \"Cards\"\n-- \"Units\" >--";
    let document = format!("{header}\nMODULE \"Wrapped\" {} END", class(1));
    for name in [
        "\"Units\"",
        "\"Wrapped\"",
        "\" cards \"",
        "{ 2 999 5 }",
        "\"ITU-T Recommendation\n   Y.12.3 : 2001\"",
        "\"Y. 12-03\"",
        "\"base\"",
    ] {
        let (other, heir) = (class(2), heir_of(name));
        assert_eq!(
            parent(files(&[("base.gdmo", &document), ("Y.12.gdmo", &other), ("heir.gdmo", &heir)])),
            1,
            "{name}"
        );
    }
}

#[test]
fn spellings_of_a_recommendation_number_agree() {
    for (name, spelling, is_found) in [
        ("Recommendation G.774-03 (1994)", "G.774.3", true),
        ("Recommendation G.774-03 (1994)", "G.774", false),
        ("G.774.3.gdmo", "g774-3", true),
        ("M3100.2005", "M.3100", true),
        ("ITU-T X. 721|ISO/IEC10165-2:1992", "X721", true),
        ("ITU-T X. 721|ISO/IEC10165-2:1992", "ISO 10165.2", true),
        ("ETSI EN 300 304", "ETS 300304", true),
        ("Acme cards 2001", "Other cards 2001", false),
    ] {
        let document = format!("--<GDMO.Document \"{name}\">-- {}", class(1));
        let model = files(&[("base.gdmo", &document), ("heir.gdmo", &heir_of(&format!("\"{spelling}\"")))]);
        if is_found {
            assert_eq!(parent(model), 1, "{name}");
        } else {
            model.one_problem(&["no document is named"]);
        }
    }
}

#[test]
fn a_document_that_misnames_itself_is_found_by_its_file() {
    let [right, wrong] = [1, 2].map(|number| format!("--<GDMO.Document \"Rec. Y.12.1\">-- {}", class(number)));
    for (name, number) in [("\"Rec. Y.12.1\"", 1), ("\"Rec. Y.12.2\"", 2)] {
        assert_eq!(
            parent(files(&[("Y.12.1.gdmo", &right), ("Y.12.2.gdmo", &wrong), ("h.gdmo", &heir_of(name))])),
            number
        );
    }
}

#[test]
fn copies_of_a_document_are_one_and_editions_are_not_guessed() {
    let (heir, copy) = (heir_of("\"Y.12\""), format!("-- again\n{}", class(1).replace(' ', "\n")));
    assert_eq!(parent(files(&[("Y.12.1990.gdmo", &class(1)), ("Y.12.1995.gdmo", &copy), ("h.gdmo", &heir)])), 1);
    let editions = files(&[("Y.12.1990.gdmo", &class(1)), ("Y.12.1995.gdmo", &class(2)), ("h.gdmo", &heir)]);
    editions.one_problem(&["2 different documents", "`Y.12.1990.gdmo` and `Y.12.1995.gdmo`"]);
}

#[test]
fn the_nearest_of_two_modules_is_taken() {
    let importer = "a ATTRIBUTE WITH ATTRIBUTE SYNTAX M.T;; M DEFINITIONS ::= BEGIN IMPORTS T FROM N; END";
    let (near, far) = (module("NULL"), module("REAL"));
    for user in [ATTRIBUTE, importer] {
        for (near_path, far_path) in [("x/a.asn", "x/b.asn"), ("x/n.asn", "y/n.asn")] {
            assert_eq!(files(&[(far_path, &far), ("x/a.gdmo", user), (near_path, &near)]).clean().syntax("a"), "NULL");
        }
        let model = files(&[("y/n.asn", &far), ("x/a.gdmo", user), ("z/n.asn", &near)]);
        model.one_problem(&["2 different modules", "y/n.asn:1:1", "z/n.asn:1:1"]);
    }
}

#[test]
fn one_label_in_two_documents_is_kept_apart() {
    let other = ATTRIBUTE.replace("999 1", "999 2");
    let model = files(&[("one.gdmo", ATTRIBUTE), ("two.gdmo", &other), ("n.asn", &module("NULL"))]).clean();
    assert_eq!(model.oid::<Attribute>("\"two\":a"), "2.999.2");
    let references = model.all::<Attribute>().take(2).map(|(id, _)| model.reference(id));
    assert_eq!(references.collect::<Vec<_>>(), ["\"one\":a", "\"two\":a"]);
}

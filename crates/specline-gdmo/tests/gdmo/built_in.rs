//! The built-in definitions serve where a folder has no copy, and agree with the published ones.

use std::collections::BTreeSet;

use itertools::Itertools;
use specline_asn1::{Definition, Extent, Kind, Origin, Role, Schema, TypeId};
use specline_gdmo::{Attribute, Class, Definitions, Model, Notification};
use specline_source::SourceFile;

use crate::support::{Questions, corpus, files, mended_tmn};

#[test]
fn they_have_no_problem_when_read_as_a_users_files() {
    let model = files(&[
        ("upper-layers.asn", include_str!("../../src/built_in/upper-layers.asn")),
        ("X.721.asn", include_str!("../../src/built_in/X.721.asn")),
        ("X.721.gdmo", include_str!("../../src/built_in/X.721.gdmo")),
    ]);
    assert_eq!(model.clean().counts().classes, 4);
}

#[test]
fn they_are_there_and_not_counted() {
    let model = files(&[]).clean();
    assert_eq!(model.counts(), specline_gdmo::Counts::default());
    assert_eq!(model.oid::<Attribute>("\"Rec. X.721 | ISO/IEC 10165-2 : 1992\":administrativeState"), "2.9.3.2.7.31");
    assert_eq!(model.encoding("CMISFilter", "not : and : { }"), "ab02a900");
}

#[test]
fn a_check_has_them_where_plain_asn1_needs_them() {
    for (body, problems) in [("T ::= NULL", 0), ("T ::= CMIP-1.ObjectClass", 0), ("T ::= ObjectClass", 1)] {
        let text = format!("M DEFINITIONS ::= BEGIN {body} END");
        let mut definitions = Definitions::default();
        definitions.add(SourceFile::new("m.asn", text.as_str()), Origin::Folder);
        let (checked, model) = (definitions.check(), files(&[("m.asn", &text)]));
        assert_eq!((checked.problems().len(), checked.counts()), (problems, model.counts()));
        assert_eq!(checked.problems().iter().join(""), model.problems.iter().join(""));
    }
}

#[test]
fn a_folders_copy_hides_them() {
    let model = files(&[
        ("X.721.gdmo", "top MANAGED OBJECT CLASS REGISTERED AS { 2 999 1 };"),
        ("cmip.asn", "CMIP-1 DEFINITIONS ::= BEGIN ObjectClass ::= NULL END"),
        ("a.gdmo", "a ATTRIBUTE WITH ATTRIBUTE SYNTAX CMIP-1.ObjectClass;;"),
    ])
    .clean();
    assert_eq!((&*model.oid::<Class>("\"X.721\":top"), model.syntax("a")), ("2.999.1", "NULL"));
}

/// All that decides which encodings a type has, down to a depth that passes every recursion. Names play no part.
fn encodings(schema: &Schema, ty: TypeId, depth: usize) -> String {
    let Some(below) = depth.checked_sub(1) else { return String::new() };
    let members = schema.kind(ty).members().iter().map(|member| {
        format!("{}{}", encodings(schema, member.ty, below), if member.may_be_missing() { "?" } else { "" })
    });
    let inside = match schema.kind(ty) {
        Kind::Choice(_) => members.sorted().join(" | "),
        // Later editions of X.501 add optional parts to a name's steps, which management does not use.
        &Kind::List { element, .. } if schema[ty].role == Some(Role::RelativeName) => {
            schema.kind(element).members()[..2].iter().map(|part| encodings(schema, part.ty, below)).join(", ")
        }
        &Kind::List { element, .. } => encodings(schema, element, below),
        Kind::Enumerated(items) => items.items.iter().map(|item| &item.number).sorted().join(" "),
        Kind::Integer(_) => schema.integers(ty, Extent::Known).to_string(),
        _ => members.format(", ").to_string(),
    };
    let tags = schema[ty].wrappers.iter().chain(&schema[ty].tag);
    format!("{}{} {{{inside}}}", tags.format(""), schema.kind(ty).keyword())
}

fn described(model: &Model, ty: TypeId) -> String {
    encodings(&model.schema, ty, 8)
}

#[test]
#[ignore = "needs ../shared"]
fn their_types_are_encoded_as_the_published_ones() {
    let (ours, theirs) = (files(&[]), corpus("itu-t"));
    let (mut compared, mut different) = (0, BTreeSet::new());
    for name in ["CMIP-1", "Attribute-ASN1Module", "Notification-ASN1Module"] {
        let (_, own) = ours.schema.modules().find(|(_, module)| module.name() == name).unwrap();
        let is_published = |module: &specline_asn1::ModuleInfo| {
            module.name() == name && module.origin == Origin::Folder && module.copies[0].to_string().contains("_x_x7")
        };
        let (published, _) = theirs.schema.modules().find(|(_, module)| is_published(module)).unwrap();
        for (label, definition) in &own.definitions {
            if let (Definition::Type(own), Some(Ok((_, Definition::Type(other))))) =
                (definition, theirs.schema.lookup(published, label.text()))
            {
                compared += 1;
                if described(&ours, *own) != described(&theirs, *other) {
                    different.insert(format!(
                        "{}\n{}\n{}",
                        label.text(),
                        described(&ours, *own),
                        described(&theirs, *other)
                    ));
                }
            }
        }
    }
    assert!(different.is_empty() && compared > 80, "of {compared}:\n{}", different.iter().format("\n"));
}

#[test]
#[ignore = "needs ../shared"]
fn their_templates_are_registered_as_the_published_ones() {
    let (ours, theirs) = (files(&[]), mended_tmn());
    for (kind, head) in ours.heads() {
        let is_namesake = |(other_kind, other): &(_, &specline_gdmo::Head)| {
            *other_kind == kind && other.name() == head.name() && theirs[other.document].title() == "X.721.gdmo"
        };
        let (_, published) = theirs.heads().find(is_namesake).unwrap_or_else(|| panic!("{}", head.name()));
        assert_eq!(head.known_oid(), published.known_oid(), "{}", head.name());
    }
    for (_, own) in ours.all::<Attribute>() {
        let other = theirs.template::<Attribute>(&format!("\"X.721\":{}", own.head.name()));
        let [own_syntax, other_syntax] = [own, other].map(|attribute| attribute.syntax.clone().unwrap());
        assert_eq!(described(&ours, own_syntax), described(&theirs, other_syntax), "{}", own.head.name());
        assert_eq!(own.matches_for, other.matches_for, "{}", own.head.name());
    }
    for (_, own) in ours.all::<Notification>() {
        let other = theirs.template::<Notification>(&format!("\"X.721\":{}", own.head.name()));
        let [own_syntax, other_syntax] = [own, other].map(|event| event.information.clone().unwrap().unwrap());
        assert_eq!(described(&ours, own_syntax), described(&theirs, other_syntax), "{}", own.head.name());
    }
}

//! Real definitions: all are read, and errors are reported only where the text is at fault.

use std::collections::BTreeSet;

use itertools::Itertools;
use specline_asn1::{Definition, Strictness, ber, notation};
use specline_gdmo::{Class, Model};
use specline_source::Topic;

use crate::support::{Questions, corpus, mended_tmn, phrase};

fn file_name(span: &specline_source::Span) -> &str {
    span.file().path().file_name().unwrap().to_str().unwrap()
}

fn files_with_syntax_errors(model: &Model) -> BTreeSet<&str> {
    model
        .problems
        .iter()
        .filter(|problem| problem.topic == Topic::Syntax)
        .map(|problem| file_name(&problem.span))
        .collect()
}

#[test]
#[ignore = "needs ../shared"]
fn openss7_has_syntax_errors_only_in_its_broken_documents() {
    let model = corpus("openss7");
    let broken =
        files_with_syntax_errors(&model).into_iter().filter_map(|name| name.strip_suffix(".gdmo")).collect_vec();
    let expected =
        "X.737.1992 X.737.1998 X.738.1993 X.741.1995 X.741.1998 X.745.1993 X.745.1997 X.745.1998 X.751.1995 X.751.1998";
    assert_eq!(broken.join(" "), expected);
    for name in broken {
        let is_whole = |(_, head): &(_, &specline_gdmo::Head)| {
            file_name(&head.label).starts_with(name) && head.registration.is_ok()
        };
        assert!(model.heads().filter(is_whole).count() >= 5, "{name}");
    }
    assert!(model.problems.iter().all(|problem| problem.topic != Topic::Limit && problem.to_string().contains("-->")));
}

#[test]
#[ignore = "needs ../shared"]
fn itu_t_has_syntax_errors_only_in_its_damaged_modules() {
    let model = corpus("itu-t");
    let damaged = [
        "itu-t_m_m3100_2005_ASN1DefinedTypesModule.asn1",
        "itu-t_x_x227bis_1998_ACSE-1.asn1",
        "itu-t_x_x509_2005_CertificateExtensions.asn1",
        "itu-t_x_x511_2005_DirectoryAbstractService.asn1",
        "itu-t_x_x518_2005_HierarchicalOperationalBindings.asn1",
    ];
    assert_eq!(files_with_syntax_errors(&model), damaged.into());
    assert!(model.problems.iter().all(|problem| problem.topic != Topic::Limit));
}

#[test]
#[ignore = "needs ../shared"]
fn the_protocols_have_no_problem() {
    for folder in ["ldap", "lte-rrc", "s1ap", "snacc-1988", "tap3", "x509"] {
        assert!(corpus(&format!("asn1/{folder}")).clean().counts().types > 30, "{folder}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn tmn_has_only_its_known_defects() {
    let model = corpus("tmn");
    let errors = model.problems.iter().filter(|problem| problem.is_error());
    let places = errors.map(|error| format!("{}:{}", file_name(&error.span), error.span.line()));
    let expected = "G.774.gdmo:432 X.721.gdmo:758 X.721.gdmo:1079 X.721.gdmo:1128 X.721.gdmo:1320 X.723.gdmo:98 \
        X.739.asn:27 X.742.asn:37 X.746.gdmo:625";
    assert_eq!(places.format(" ").to_string(), expected);
}

#[test]
#[ignore = "needs ../shared"]
fn the_fix_makes_every_class_of_tmn_whole() {
    let model = mended_tmn().clean();
    assert_eq!(model.counts().classes, 304);
    for (_, class) in model.all::<Class>() {
        assert!(class.head.oid().is_ok() && class.gaps.is_empty(), "{}", class.head.name());
        for field in &class.fields {
            assert!(field.syntax.is_ok() && model[field.attribute].head.oid().is_ok(), "{:?}", field.span);
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_value_of_tmn_reads_back() {
    let (model, mut count) = (mended_tmn(), 0);
    let schema = &model.schema;
    for (name, definition) in schema.modules().flat_map(|(_, module)| &module.definitions) {
        if let Definition::Value(Ok((ty, value))) = definition
            && schema.conform(*ty, value, Strictness::Known).is_ok()
        {
            let (octets, text) = (ber::encode(schema, *ty, value), notation::to_string(schema, *ty, value));
            let decoded = ber::decode(schema, *ty, &octets).unwrap();
            assert_eq!(ber::encode(schema, *ty, &decoded), octets, "{name:?}");
            assert_eq!(model.scope().value(*ty, &phrase(&text)).unwrap(), decoded, "{name:?}");
            count += 1;
        }
    }
    assert!(count > 300, "{count}");
}

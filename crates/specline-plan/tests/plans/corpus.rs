//! Plans on the real M.3100 and G.774 models.

use itertools::Itertools;
use specline_gdmo::{Class, Definitions};
use specline_plan::Inputs;
use specline_source::Disk;

use crate::other_compilers::disputed_by_erlang;
use crate::support::{Lab, workspace};

fn tmn(fixes: &[std::path::PathBuf]) -> Lab {
    Lab(Definitions::read(&Disk, &[workspace("../shared/corpus/tmn")], fixes).resolve())
}

#[test]
#[ignore = "needs ../shared"]
fn the_second_plan_on_the_folder_as_it_is() {
    let (lab, plan) = (tmn(&[]), std::fs::read_to_string(workspace("tests/data/tmn.plan")).unwrap());
    assert_eq!(
        lab.expanded(&plan, |_, suite| suite.tests().map(|(_, count)| count.to_string()).collect_vec()),
        ["32", "15"]
    );
    let values = lab.values(&plan);
    assert!(
        values[0]
            .ends_with("toTp oneTPorGTP : /managedElementId=1/vc4TTPId=5 } } }; { /managedElementId=1/vc4TTPId=5 }")
    );
    assert!(values[32..].iter().all(|value| value.split("; ").all_equal()));
}

#[test]
#[ignore = "needs ../shared"]
fn every_class_drafts() {
    let lab = tmn(&[workspace("tests/data/tmn.fix.gdmo")]);
    for (id, class) in lab.0.all::<Class>() {
        let draft = specline_plan::draft(&lab.0, id).unwrap();
        let lines = lab.with(&draft, Inputs::default(), |_, suite| lab.check_printing(suite));
        assert!(!lines.unwrap_or_else(|problem| panic!("{}: {problem}", class.head.name())).is_empty());
    }
}

/// Each different line that a class permits, with its encodings by type.
fn every_writable(lab: &Lab) -> Vec<(specline_asn1::TypeId, String)> {
    let (model, mut encodings) = (&lab.0, vec![]);
    // M.3100 gives ADD-REMOVE to a CHOICE, to which nothing can be added.
    let is_set = |field: &specline_gdmo::Field| {
        field.syntax.as_ref().is_ok_and(|&ty| matches!(model.schema.kind(ty), specline_asn1::Kind::List { .. }))
    };
    let lines = model.all::<Class>().flat_map(|(id, class)| {
        let fields = class.fields.iter().flat_map(|field| {
            [(field.access.replace, "SET"), (field.access.add && is_set(field), "ADD")].map(|(is_permitted, verb)| {
                (is_permitted, verb, model.reference(field.attribute), field.syntax.as_ref().ok().copied())
            })
        });
        let actions = class.actions.iter().map(|offer| (true, "ACTION", model.reference(offer.id), None));
        fields
            .chain(actions)
            .filter(|(is_permitted, ..)| *is_permitted)
            .map(move |(_, verb, name, syntax)| ((verb, name, syntax), id))
    });
    for ((verb, name, _), class) in lines.unique_by(|(line, _)| line.clone()) {
        let plan = format!("VALUES EDGES COVER EACH {verb} {name} ON {}", model.reference(class));
        let expanded = lab.with(&plan, Inputs::default(), |_, suite| {
            lab.check_printing(suite);
            suite
                .cases(0u8.into()..suite.count())
                .flat_map(|case| case.steps)
                .filter_map(|step| Some((step.form.syntax?, hex::encode(step.ber(model)?))))
                .collect_vec()
        });
        match expanded {
            Ok(more) => encodings.extend(more),
            Err(problem) => {
                assert!(problem.message.contains("needs a clause") && !problem.hints.is_empty(), "{plan}\n{problem}")
            }
        }
    }
    encodings
}

#[test]
#[ignore = "needs ../shared and Erlang's asn1"]
fn every_writable_attribute_and_action_expands_or_names_its_clause_and_erlang_agrees() {
    let lab = tmn(&[workspace("tests/data/tmn.fix.gdmo")]);
    let schema = &lab.0.schema;
    let named = |(ty, hex): (specline_asn1::TypeId, String)| {
        Some((schema[schema[ty].name.as_ref()?.module?].name().to_owned(), schema.type_name(ty).to_owned(), hex))
    };
    let by_module = every_writable(&lab).into_iter().filter_map(named).into_group_map_by(|(module, ..)| module.clone());
    let mut agreed = 0;
    for (module, encodings) in by_module.into_iter().sorted() {
        let Some(disputed) = disputed_by_erlang(&with_imports(&lab, &module), &encodings) else { continue };
        println!("{module}: {} encodings", encodings.len());
        assert_eq!(disputed, Vec::<String>::new(), "{module}");
        agreed += encodings.len();
    }
    assert!(agreed > 100, "Erlang could judge only {agreed} encodings");
}

/// The text of a module, after that of all which it imports from.
pub(crate) fn with_imports(lab: &Lab, module: &str) -> Vec<(String, String)> {
    fn add(lab: &Lab, name: &str, begun: &mut Vec<String>, out: &mut Vec<(String, String)>) {
        let Some((_, module)) = lab
            .0
            .schema
            .modules()
            .find(|(_, module)| module.name() == name && !begun.iter().any(|known| known == name))
        else {
            return;
        };
        begun.push(name.to_owned());
        let rest = &module.copies[0].file().text()[module.copies[0].range().start..];
        let text = &rest[..rest.find("\nEND").unwrap() + "\nEND".len()];
        text.split_whitespace()
            .tuple_windows()
            .filter(|(word, _)| *word == "FROM")
            .for_each(|(_, source)| add(lab, source.trim_end_matches(';'), begun, out));
        out.push((name.to_owned(), format!("{text}\n")));
    }
    let mut modules = vec![];
    add(lab, module, &mut vec![], &mut modules);
    modules
}

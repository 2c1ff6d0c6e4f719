//! What is printed in PER and OER, piece by piece, is what the encoders give for each whole value.

use itertools::Itertools;
use num_bigint::BigUint;
use serde_json::Value as Json;
use specline_asn1::Encoding;
use specline_plan::{Format, Inputs, Shard};

use crate::brute_force::Example;
use crate::random_per_types;
use crate::support::{Lab, printed};

const PACKED: [Encoding; 3] = [Encoding::AlignedPer, Encoding::UnalignedPer, Encoding::Oer];

/// Checks a plan in each encoding, and returns how many values that compared. A plan with errors has none.
fn compare(lab: &Lab, plan: &str) -> usize {
    let compare = |encoding: Encoding| {
        let inputs = Inputs { encoding: Some(encoding), ..Inputs::default() };
        lab.with(plan, inputs, |_, suite| {
            let all = BigUint::ZERO..suite.count().min(20_000u32.into());
            let steps = suite.cases(all.clone()).flat_map(|case| case.steps);
            let due = steps.map(|step| step.encoded(&lab.0, encoding).unwrap().unwrap()).collect_vec();
            let lines = printed(suite, Format::Jsonl, all.clone());
            let lines = serde_json::Deserializer::from_slice(&lines).into_iter::<Json>().map(Result::unwrap);
            let steps = lines.flat_map(|line| line["steps"].as_array().unwrap().clone());
            for (step, due) in steps.zip_eq(&due) {
                assert_eq!(step[encoding.word()], hex::encode(due), "{step} of {plan}");
            }
            let shard = |index| format!("{index}/3").parse::<Shard>().unwrap().of(&all.end);
            let octets = (1..=3).flat_map(|index| printed(suite, Format::Octets, shard(index)));
            assert!(octets.eq(due.concat()), "{encoding} of {plan}");
            due.len()
        })
    };
    PACKED.into_iter().flat_map(compare).sum()
}

#[test]
#[ignore = "slow"]
fn random_plans_print_what_the_encoders_give() {
    let mut compared = 0;
    for seed in 0..300 {
        let example = Example::random(seed, seed as usize % 2);
        if example.cases().is_none_or(|cases| cases.len() > 200) {
            continue;
        }
        let tagging = ["AUTOMATIC", "IMPLICIT", "EXPLICIT"][seed as usize % 3];
        let ty = example.ty.notation(seed % 3 > 0);
        let lab = Lab::of(&format!("M DEFINITIONS {tagging} TAGS ::= BEGIN T ::= {ty} END"));
        println!("seed {seed}: {ty}");
        compared += compare(&lab, &example.spec_line("T"));
    }
    assert!(compared > 5000, "{compared}");
}

#[test]
#[ignore = "slow"]
fn so_do_samples_of_types_with_all_kinds_of_ranges_and_sizes() {
    let lab = Lab::types(&random_per_types::assignments(17, 100));
    let plans = (0..100).map(|index| format!("VALUES EDGES COVER SAMPLE 20 VALUE T{index}"));
    assert!(plans.map(|plan| compare(&lab, &plan)).sum::<usize>() > 3000);
}

#[test]
fn so_do_the_parts_that_have_no_pieces_or_few() {
    let lab = Lab::types(
        "Small ::= INTEGER (0..2)
         Padded ::= SEQUENCE { a BOOLEAN OPTIONAL, b INTEGER (0..300) OPTIONAL, c Small DEFAULT 1, d OCTET STRING, ... }
         Added ::= SEQUENCE { a Small, ..., b BOOLEAN OPTIONAL, [[ c Small, d NULL OPTIONAL ]], ..., e BOOLEAN OPTIONAL }
         Choice ::= SEQUENCE { a BOOLEAN, b CHOICE { x Small, y NULL, ..., z Added }, c BOOLEAN OPTIONAL }
         Untagged ::= CHOICE { a [5] Small, b CHOICE { c [7] BOOLEAN, d [1] Small } }
         Unordered ::= SET { a [2] Small OPTIONAL, b [1] BOOLEAN OPTIONAL, c [0] SET (SIZE (0..2)) OF Small }
         Wide ::= SEQUENCE { a BOOLEAN, b INTEGER (0..70000), c BOOLEAN }
         Lists ::= SEQUENCE (SIZE (0..2, ...)) OF SEQUENCE (SIZE (1..2)) OF BOOLEAN
         Empty ::= SEQUENCE { a NULL, b INTEGER (4) }
         Holder ::= SEQUENCE { a BOOLEAN, b OCTET STRING (CONTAINING Small) }
         C ::= CLASS { &id Small UNIQUE, &Type }  Set C ::= { { &id 1, &Type Lists } | { &id 2, &Type NULL } }
         Open ::= SEQUENCE { a BOOLEAN, id C.&id ({Set}), value C.&Type ({Set}{@id}) }",
    );
    for plan in [
        "VALUE Padded (b 254..257) (d SIZE 0 | 1 | 200)",
        "VALUE Added",
        "OTHERS ABSENT VALUE Added (e PRESENT)",
        "VALUE Choice",
        "VALUE Untagged",
        "VALUE Unordered (c SIZE 0..2)",
        "VALUE Wide (a TRUE) (b 0..4200 | 65535..65537) (c TRUE)",
        "VALUE Lists (SIZE 0..2)",
        "VALUE Empty",
        "VALUE Holder",
        "VALUE Open",
        "s: VALUE Small  VALUE Wide (b s)  VALUE Untagged",
        "COVER PAIRS VALUES EDGES, INVALID  VALUE Padded",
    ] {
        assert!(compare(&lab, plan) > 0, "{}", lab.error(plan));
    }
}

#[test]
fn an_invalid_value_in_an_open_type_is_not_sent_as_ber_inside_per() {
    let lab = Lab::types(
        "KIND ::= CLASS { &id INTEGER (0..0), &Type }
         Kinds KIND ::= { { &id 0, &Type SEQUENCE { a BOOLEAN, b BOOLEAN } } }
         T ::= SEQUENCE { id KIND.&id ({Kinds}), value KIND.&Type ({Kinds}{@id}) }",
    );
    assert_ne!(lab.count("TEST t VALUES INVALID VALUE T"), "0");
    assert_eq!(lab.count("TEST t ENCODING uper VALUES INVALID VALUE T"), "0");
}

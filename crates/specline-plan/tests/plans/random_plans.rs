//! On random types, clauses and conditions, Specline agrees with brute force.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use num_bigint::BigUint;
use specline_plan::{Format, Inputs, Shard};

use crate::brute_force::{Example, Held, Type};
use crate::support::{Lab, printed};

/// Calls `check` with each example that has cases, having seen that the others are refused.
fn examples(seeds: std::ops::Range<u64>, conditions: usize, check: impl Fn(&Lab, &Example, &BTreeMap<String, Held>)) {
    check_examples(seeds.map(|seed| (seed, Example::random(seed, conditions))).collect(), check);
}

fn check_examples(examples: Vec<(u64, Example)>, check: impl Fn(&Lab, &Example, &BTreeMap<String, Held>)) {
    let mut checked = 0;
    let count = examples.len();
    for (seed, example) in examples {
        let Some(cases) = example.cases().filter(|cases| cases.len() <= 400) else { continue };
        let tagging = ["AUTOMATIC", "IMPLICIT", "EXPLICIT"][seed as usize % 3];
        let lab =
            Lab::of(&format!("M DEFINITIONS {tagging} TAGS ::= BEGIN T ::= {} END", example.ty.notation(seed % 3 > 0)));
        println!("seed {seed}: {}\n{}", example.ty.notation(false), example.spec_line("T"));
        match lab.with(&example.spec_line("T"), Inputs::default(), |_, _| ()) {
            Err(problem) => assert!(cases.is_empty() && problem.message.contains("no case"), "{problem}"),
            Ok(()) => {
                check(
                    &lab,
                    &example,
                    &cases.into_iter().map(|held| (Example::key(&example.ty, &held.json), held)).collect(),
                );
                checked += 1;
            }
        }
    }
    assert!(checked * 2 > count, "only {checked} examples were small enough");
}

fn keys(lab: &Lab, example: &Example, settings: &str) -> Vec<String> {
    let lines = lab.expanded(&format!("{settings} {}", example.spec_line("T")), |_, suite| lab.check_printing(suite));
    lines.iter().map(|line| Example::key(&example.ty, &line["steps"][0]["value"])).collect()
}

fn enumerates_exactly(lab: &Lab, example: &Example, cases: &BTreeMap<String, Held>) {
    assert_eq!(keys(lab, example, "").iter().sorted().collect_vec(), cases.keys().collect_vec());
    lab.expanded(&example.spec_line("T"), |_, suite| {
        let whole = printed(suite, Format::Jsonl, BigUint::ZERO..suite.count());
        let one_by_one =
            (0..cases.len()).flat_map(|rank| printed(suite, Format::Jsonl, rank.into()..(rank + 1).into()));
        let in_shards = (1..=7).flat_map(|index| {
            printed(suite, Format::Jsonl, format!("{index}/7").parse::<Shard>().unwrap().of(&suite.count()))
        });
        assert!(one_by_one.eq(whole.iter().copied()) && in_shards.eq(whole.iter().copied()));
    });
}

#[test]
#[ignore = "slow"]
fn enumeration_count_and_rank_follow_the_clauses() {
    examples(0..400, 0, enumerates_exactly);
}

#[test]
#[ignore = "slow"]
fn they_stay_exact_under_conditions() {
    examples(1000..1400, 2, enumerates_exactly);
}

#[test]
#[ignore = "slow"]
fn positions_in_clauses_and_conditions_are_exact() {
    let examples = (4000..5500).filter_map(|seed| Some((seed, Example::with_positions(seed)?))).collect_vec();
    assert!(examples.len() > 100);
    check_examples(examples, enumerates_exactly);
}

#[test]
#[ignore = "slow"]
fn values_sizes_adds_one_list_of_the_greatest_length() {
    /// Whether the value has a list of two elements. The members of such a set must differ if they can.
    fn has_greatest(ty: &Type, json: &serde_json::Value) -> bool {
        let inside = |name: &str, ty| json.get(name).is_some_and(|part| has_greatest(ty, part));
        match ty {
            Type::Record { members, .. } => members.iter().filter(|(name, ty, _)| inside(name, ty)).count() > 0,
            Type::Choice(members) => members.iter().any(|(name, ty)| inside(name, ty)),
            Type::List { is_set, element, .. } => match &json.as_array().unwrap()[..] {
                [first, second] => {
                    assert!(!is_set || first != second || element.count(false) == 1, "{json}");
                    assert!(!has_greatest(element, first) && !has_greatest(element, second), "{json}");
                    true
                }
                short => short.iter().any(|only| has_greatest(element, only)),
            },
            _ => false,
        }
    }
    check_examples((6000..6250).map(|seed| (seed, Example::without_clauses(seed))).collect(), |lab, example, cases| {
        let lines = lab.expanded("VALUES SIZES VALUE T", |_, suite| lab.check_printing(suite));
        let values = lines.iter().map(|line| &line["steps"][0]["value"]);
        assert_eq!(
            values.clone().map(|value| Example::key(&example.ty, value)).unique().count(),
            example.ty.count(true)
        );
        assert_eq!(lines.len(), example.ty.count(true));
        let short = values.filter(|value| !has_greatest(&example.ty, value));
        assert!(short.map(|value| Example::key(&example.ty, value)).sorted().eq(cases.keys().cloned()));
    });
}

#[test]
#[ignore = "slow"]
fn a_covering_suite_conforms_and_holds_every_possible_combination() {
    examples(2000..2200, 1, |lab, example, cases| {
        for (setting, strength) in [("COVER EACH", 1), ("COVER PAIRS", 2), ("COVER 3-WISE", 3)] {
            let combinations = |held: &Held| {
                (1..=strength).flat_map(|size| held.factors.iter().cloned().combinations(size)).collect_vec()
            };
            let chosen = keys(lab, example, setting);
            assert!(chosen.iter().all_unique());
            let held: BTreeSet<_> = chosen.iter().flat_map(|key| combinations(&cases[key])).collect();
            assert_eq!(
                cases.values().flat_map(combinations).find(|combination| !held.contains(combination)),
                None,
                "{setting}"
            );
        }
    });
}

#[test]
fn a_sample_has_so_many_different_conforming_cases() {
    examples(3000..3100, 1, |lab, example, cases| {
        let drawn = keys(lab, example, "COVER SAMPLE 9 SEED 4");
        assert!(
            drawn.len() == cases.len().min(9)
                && drawn.iter().all_unique()
                && drawn.iter().all(|key| cases.contains_key(key))
        );
    });
}

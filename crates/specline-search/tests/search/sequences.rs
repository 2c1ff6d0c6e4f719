//! The cases that a search finds for each kind of goal.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use itertools::Itertools;
use specline_asn1::Value;
use specline_case::{Case, Operation, Phase};
use specline_rules::Rules;
use specline_search::{CasePlanner, RehearsalVerdict};

use crate::support::{PROTECTION, cases, expand, lines, rules};

/// `moves[state][port - 1]` is where `stopLoopback` leads, by a rule of its own. Only `selfTest` leads home.
fn machine(moves: &[Vec<usize>]) -> String {
    let rule = |(state, port, to): (usize, usize, usize)| {
        format!("RULE s{state}p{port} ON ACTION stopLoopback ({port}) WHEN s = {state} THEN s := {to}\n")
    };
    let all =
        moves.iter().enumerate().flat_map(|(state, row)| (1..).zip(row).map(move |(port, &to)| (state, port, to)));
    format!("VARIABLE s INTEGER (0..9)\nRULE home ON ACTION selfTest THEN s := 0\n{}", all.map(rule).join(""))
}

fn random_moves(rng: &mut Rng, states: usize) -> Vec<Vec<usize>> {
    let row = |state: usize| vec![(state + 1).min(states - 1), rng.usize(1..states)];
    (0..states).map(row).collect()
}

/// The ports of a case's triggers, with 0 for `selfTest`.
fn ports(case: &Case) -> Vec<usize> {
    let triggers = case.steps.iter().filter(|step| matches!(step.form.operation, Operation::Action(..)));
    triggers
        .map(|step| if let Some(Value::Integer(port)) = &step.value { port.try_into().unwrap() } else { 0 })
        .collect()
}

/// Each state that a case is in, with the port that it sends there.
fn walk(moves: &[Vec<usize>], ports: &[usize]) -> Vec<(usize, usize)> {
    let step = |state: &mut usize, &port: &usize| {
        Some((std::mem::replace(state, if port == 0 { 0 } else { moves[*state][port - 1] }), port))
    };
    ports.iter().scan(0, step).collect()
}

fn fired(rules: &Rules, cases: &[Case]) -> BTreeSet<usize> {
    CasePlanner::with(rules, |planner| cases.iter().flat_map(|case| planner.rehearse(case).fired).collect())
}

#[test]
#[ignore = "slow"]
fn the_sum_of_squared_lengths_is_the_least_that_there_is() {
    for seed in 0..12 {
        let moves = random_moves(&mut Rng::with_seed(seed), 4);
        let all = (1usize << 8) - 1;
        // Every tour of up to seven triggers and the one home, as the set of transitions that it takes.
        let mut prices: BTreeMap<usize, usize> = BTreeMap::new();
        for ports in (1..=7).flat_map(|length| (0..length).map(|_| 1..=2).multi_cartesian_product()) {
            let taken = walk(&moves, &ports).iter().fold(0, |set, (state, port)| set | 1 << (2 * state + port - 1));
            prices.entry(taken).or_insert((ports.len() + 1).pow(2));
        }
        let mut least = vec![usize::MAX / 2; all + 1];
        least[0] = 0;
        for (set, (taken, price)) in (0..=all).cartesian_product(&prices) {
            least[set | taken] = least[set | taken].min(least[set] + price);
        }
        let found = cases(&rules(&machine(&moves)), "COVER RULES");
        assert_eq!(found.iter().map(|case| ports(case).len().pow(2)).sum::<usize>(), least[all], "seed {seed}");
    }
}

#[test]
fn every_state_and_every_pair_of_rules_is_reached() {
    let moves = random_moves(&mut Rng::with_seed(1), 5);
    let walks =
        |goal| cases(&rules(&machine(&moves)), goal).iter().map(|case| walk(&moves, &ports(case))).collect_vec();
    assert_eq!(walks("COVER STATES").iter().flatten().map(|(state, _)| state).unique().count(), 5);
    let rule = |&(state, port): &(usize, usize)| if port == 0 { (0, 0) } else { (state, port) };
    let pairs: BTreeSet<_> =
        walks("COVER RULE PAIRS").iter().flat_map(|walk| walk.iter().map(rule).tuple_windows::<(_, _)>()).collect();
    let possible = (0..5).cartesian_product(0..=2).flat_map(|(state, port): (usize, usize)| {
        let to = if port == 0 { 0 } else { moves[state][port - 1] };
        (0..=2).map(move |next| (rule(&(state, port)), rule(&(to, next))))
    });
    assert_eq!(pairs, possible.collect());
}

#[test]
fn boundaries_are_tried_on_both_sides_and_other_values_follow_the_profile() {
    let rules = rules(
        "RULE r ON ACTION startLoopback WHEN minutes >= 20 THEN REFUSE ANY RULE s ON ACTION startLoopback OTHERWISE THEN ACCEPT",
    );
    let sent = |plan: &str, name: &str| {
        let values = cases(&rules, plan).into_iter().flat_map(|case| case.steps).filter_map(|step| step.value);
        values
            .filter_map(
                |value| if let Value::Integer(number) = value.member(name)? { u8::try_from(number).ok() } else { None },
            )
            .sorted()
            .dedup()
            .collect_vec()
    };
    assert_eq!(sent("COVER BOUNDARIES", "minutes"), [19, 20]);
    assert_eq!(
        (sent("COVER RULES VALUES RIGHT", "minutes"), sent("COVER RULES VALUES RIGHT", "port")),
        (vec![19, 60], vec![4])
    );
    assert_eq!(
        (sent("COVER RULES VALUES MIDDLE", "minutes"), sent("COVER RULES VALUES MIDDLE", "port")),
        (vec![10, 40], vec![2])
    );
    assert_eq!(sent("COVER RULES VALUES EDGES", "minutes"), [1, 2, 18, 19, 20, 21, 59, 60]);
    assert_eq!(sent("COVER RULES ACTION startLoopback (port 3) (minutes 25..30)", "minutes"), [25]);
}

#[test]
fn a_chain_is_connected_by_the_search() {
    let rules = rules(PROTECTION);
    let plan = "COVER CHAIN (protectedChannel = 3) THEN wait-to-restore THEN EVENT protectionSwitch THEN off
                ACTION injectSignalFail  off: SET revertive (FALSE)  SET waitToRestoreTime (20)";
    let [case] = &cases(&rules, plan)[..] else { panic!("a chain is one case") };
    let main = lines(&rules, case).into_iter().zip(&case.steps).filter(|(_, step)| step.form.phase == Phase::Main);
    let main = main.map(|(line, _)| line.split(" EXPECT").next().unwrap().to_owned()).collect_vec();
    let signal = |fails| format!("ACTION injectSignalFail ({{ channel 3, signalFail {fails} }})");
    assert_eq!(
        main.iter().filter(|line| !line.starts_with("SET wait")).take(2).collect_vec(),
        [&signal("TRUE"), &signal("FALSE")]
    );
    assert_eq!(main.last().unwrap(), "SET revertive (FALSE)");
}

#[test]
fn a_timeout_is_tested_before_and_after() {
    let rules = rules(PROTECTION);
    let case = &cases(&rules, "COVER CHAIN revert ACTION injectSignalFail")[0];
    let waits = lines(&rules, case).into_iter().filter(|line| line.starts_with("WAIT")).collect_vec();
    assert!(
        waits[0].starts_with("WAIT 270 s EXPECT NO EVENT protectionSwitch")
            && waits[0].contains("(protectionState waitToRestore)"),
        "{waits:?}"
    );
    assert!(
        waits[1].starts_with(
            "WAIT 30 s EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none) WITHIN 30 s"
        ),
        "{waits:?}"
    );
}

#[test]
fn an_unreachable_goal_is_named_with_the_guard_in_the_way() {
    let rules = rules(PROTECTION);
    let (found, said) = expand(&rules, "COVER RULES ACTION invokeProtection ACTION releaseProtection").unwrap();
    assert!(said.contains("no case reaches the rule `release-to-failure`: `SIZE failed > 0` never holds"), "{said}");
    assert_eq!(fired(&rules, &found).len(), 6);
    let said = expand(&rules, "COVER REQUIREMENTS ACTION invokeProtection ACTION releaseProtection").unwrap().1;
    assert!(said.contains(r#"(REQUIREMENT "PS-8")"#), "{said}");
    let said = expand(&rules, "COVER CHAIN lock-out THEN force ACTION invokeProtection").unwrap_err();
    assert!(
        said.contains("no case reaches `force` after the earlier parts of the chain")
            && said.contains("protectionState < forcedSwitch"),
        "{said}"
    );
    assert!(expand(&rules, "COVER RULES ACTION invokeProtection").unwrap().1.contains("needs a reset"));
    assert!(expand(&rules, "COVER RULES ACTION selfTest").unwrap_err().contains("no rule uses this trigger"));
}

#[test]
fn the_teardown_lines_lead_home_wherever_a_case_stops() {
    let rules = rules(PROTECTION);
    let found = cases(&rules, "COVER RULES");
    assert_eq!(fired(&rules, &found).len(), rules.headings().count());
    for case in &found {
        let main = case.steps.iter().filter(|step| step.form.phase != Phase::Teardown).count();
        for stop in 1..=main {
            let mut steps = [&case.steps[..stop], &case.steps[main..]].concat();
            let last = steps.len() - 1;
            for step in steps[stop..last.max(stop)]
                .iter_mut()
                .filter(|step| !matches!(step.form.operation, Operation::Wait(..)))
            {
                let span = &step.form.span;
                let pattern = Default::default();
                let any = specline_case::Expectation::new(
                    rules.model(),
                    span,
                    specline_case::Expected::Any,
                    None,
                    pattern,
                    None,
                );
                std::sync::Arc::make_mut(&mut step.form).expectations = vec![any];
            }
            steps.retain_mut(|step| {
                if matches!(step.form.operation, Operation::Wait(..)) && !step.form.is_check() {
                    std::sync::Arc::make_mut(&mut step.form).expectations.clear();
                }
                true
            });
            let verdict =
                CasePlanner::with(&rules, |planner| planner.rehearse(&Case { steps, ..case.clone() }).verdict);
            assert!(
                matches!(verdict, RehearsalVerdict::Passed | RehearsalVerdict::ProbablyPassed(_)),
                "{verdict:?} at {stop} of {:#?}",
                lines(&rules, case)
            );
        }
    }
}

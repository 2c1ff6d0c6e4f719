//! Checks `verify` on small random rules against a brute-force search, which shares no code with it and tries every
//! value.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use fastrand::Rng;
use itertools::Itertools;
use specline_search::FindingKind;

use crate::support::verify;

/// Three variables, and the attribute that the second trigger sets.
type State = [i64; 4];
const NAMES: [&str; 4] = ["a", "b", "c", "protectionGroup.waitToRestoreTime"];
const HOME: State = [0, 0, 0, 300];
const RELATIONS: [&str; 6] = ["=", "/=", "<", "<=", ">", ">="];
/// Each trigger, with its values.
const TRIGGERS: [(&str, std::ops::RangeInclusive<i64>); 2] =
    [("ACTION stopLoopback", 1..=4), ("SET waitToRestoreTime", 0..=720)];

#[derive(Clone, Copy)]
enum Term {
    Number(i64),
    /// A variable, with something added.
    Held(usize, i64),
    Sent,
}

struct Comparison(Term, usize, Term);

struct Rule {
    trigger: usize,
    guard: Vec<Comparison>,
    assignments: Vec<(usize, Term)>,
    refuses: bool,
}

impl Term {
    fn of(self, state: &State, sent: i64) -> i64 {
        match self {
            Self::Number(number) => number,
            Self::Held(variable, added) => state[variable] + added,
            Self::Sent => sent,
        }
    }

    fn text(self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Held(variable, 0) => NAMES[variable].into(),
            Self::Held(variable, added) => {
                format!("{} {} {}", NAMES[variable], if added > 0 { '+' } else { '-' }, added.abs())
            }
            Self::Sent => "VALUE".into(),
        }
    }
}

impl Comparison {
    fn random(rng: &mut Rng, trigger: Option<usize>, is_wide: bool) -> Self {
        let held = Term::Held(rng.usize(..3), 0);
        let relation = rng.usize(..6);
        match (rng.u8(..5), trigger) {
            (0, Some(0)) => Self(Term::Sent, relation, Term::Number(rng.i64(1..=4))),
            (1, Some(0)) => Self(Term::Sent, relation, held),
            (0 | 1, Some(_)) => Self(Term::Sent, relation, Term::Number(rng.i64(0..=720))),
            (2, _) if is_wide => Self(Term::Held(3, 0), relation, Term::Number(rng.i64(0..=720))),
            (3, _) => Self(held, relation, Term::Held(rng.usize(..3), 0)),
            _ => Self(held, relation, Term::Number(rng.i64(0..=2))),
        }
    }

    fn holds(&self, state: &State, sent: i64) -> bool {
        let a = self.0.of(state, sent);
        let b = self.2.of(state, sent);
        [a == b, a != b, a < b, a <= b, a > b, a >= b][self.1]
    }

    fn text(&self) -> String {
        format!("{} {} {}", self.0.text(), RELATIONS[self.1], self.2.text())
    }
}

impl Rule {
    fn random(rng: &mut Rng, is_wide: bool) -> Self {
        let trigger = usize::from(is_wide && rng.u8(..3) == 0);
        let guard = (0..rng.usize(1..=3)).map(|_| Comparison::random(rng, Some(trigger), is_wide)).collect();
        let assignment = |variable| match rng.u8(..9) {
            0 => Some((variable, Term::Held(rng.usize(..3), rng.i64(-1..=1)))),
            1 if trigger == 0 => Some((variable, Term::Sent)),
            2..=4 => Some((variable, Term::Number(rng.i64(0..=2)))),
            _ => None,
        };
        Self { trigger, guard, assignments: (0..3).filter_map(assignment).collect(), refuses: rng.u8(..10) == 0 }
    }

    fn text(&self, index: usize) -> String {
        let assigned = self
            .assignments
            .iter()
            .map(|(variable, term)| format!("{} := {}, ", NAMES[*variable], term.text()))
            .join("");
        let guard = self.guard.iter().map(Comparison::text).join(" AND ");
        let answer = if self.refuses { "REFUSE ANY" } else { "ACCEPT" };
        format!("RULE r{index} ON {} WHEN {guard} THEN {assigned}{answer}\n", TRIGGERS[self.trigger].0)
    }
}

/// What the plain search finds: the states, and for each kind of finding how many triggers it takes at least.
struct Truth {
    distances: BTreeMap<State, usize>,
    fired: BTreeSet<usize>,
    nearest: BTreeMap<FindingKind, usize>,
}

/// Of two rules that conflict the earlier is followed, and a value outside its type is not stored.
fn react(rules: &[Rule], state: &State, trigger: usize, sent: i64, truth: &mut Truth) -> State {
    let mut written = BTreeMap::new();
    let mut refuses = None;
    let distance = truth.distances[state] + 1;
    let mut note = |kind| _ = truth.nearest.entry(kind).or_insert(distance);
    let firing = rules.iter().enumerate().filter(|(_, rule)| {
        rule.trigger == trigger && rule.guard.iter().all(|comparison| comparison.holds(state, sent))
    });
    for (index, rule) in firing {
        truth.fired.insert(index);
        let values = rule.assignments.iter().map(|&(variable, term)| (variable, term.of(state, sent)));
        let (inside, outside): (Vec<_>, Vec<_>) = values.partition(|(_, value)| (0..=2).contains(value));
        if *refuses.get_or_insert(rule.refuses) != rule.refuses
            || inside.iter().any(|(variable, value)| written.get(variable).is_some_and(|other| other != value))
        {
            note(FindingKind::Conflict);
            continue;
        }
        if !outside.is_empty() {
            note(FindingKind::OutOfType);
        }
        written.extend(inside);
    }
    if trigger == 1 && refuses != Some(true) {
        written.insert(3, sent);
    }
    std::array::from_fn(|variable| written.get(&variable).copied().unwrap_or(state[variable]))
}

fn search(rules: &[Rule], invariant: &Comparison, triggers: usize, is_home: impl Fn(&State) -> bool) -> Truth {
    let mut truth = Truth { distances: BTreeMap::from([(HOME, 0)]), fired: BTreeSet::new(), nearest: BTreeMap::new() };
    let (mut waiting, mut sources) = (VecDeque::from([HOME]), BTreeMap::<State, BTreeSet<State>>::new());
    while let Some(state) = waiting.pop_front() {
        let distance = truth.distances[&state];
        if !invariant.holds(&state, 0) {
            truth.nearest.entry(FindingKind::BrokenInvariant).or_insert(distance);
        }
        for (trigger, sent) in
            (0..triggers).flat_map(|trigger| TRIGGERS[trigger].1.clone().map(move |sent| (trigger, sent)))
        {
            let next = react(rules, &state, trigger, sent, &mut truth);
            sources.entry(next).or_default().insert(state);
            truth.distances.entry(next).or_insert_with(|| {
                waiting.push_back(next);
                distance + 1
            });
        }
    }
    let mut leads_home: BTreeSet<State> = truth.distances.keys().copied().filter(is_home).collect();
    let mut waiting = leads_home.iter().copied().collect_vec();
    while let Some(state) = waiting.pop() {
        waiting.extend(sources.get(&state).into_iter().flatten().filter(|&&source| leads_home.insert(source)));
    }
    let stranded = truth.distances.iter().filter(|(state, _)| !leads_home.contains(*state));
    truth
        .nearest
        .extend(stranded.map(|(_, &distance)| distance).min().map(|distance| (FindingKind::DeadEnd, distance)));
    truth
}

/// Gives the kinds of finding that the rules of this seed have.
fn compare(seed: u64, is_wide: bool) -> Vec<FindingKind> {
    let mut rng = Rng::with_seed(seed);
    let rules = (0..rng.usize(2..=7)).map(|_| Rule::random(&mut rng, is_wide)).collect_vec();
    let invariant = Comparison::random(&mut rng, None, is_wide);
    // This rule reads every variable and the attribute, so all of them have to come home.
    let rest = format!(
        "RULE rest ON ACTION stopLoopback WHEN a + b + c >= 0{} THEN ACCEPT",
        if is_wide { " AND waitToRestoreTime >= 0" } else { "" }
    );
    let variables = NAMES[..3].iter().map(|name| format!("VARIABLE {name} INTEGER (0..2)\n")).join("");
    let text = format!(
        "{variables}INVARIANT i {}\n{}",
        invariant.text(),
        rules.iter().enumerate().map(|(index, rule)| rule.text(index)).join("")
    );
    let found = verify(&format!("{text}{}", rest.replace("stopLoopback", "selfTest")));
    let truth = search(&rules, &invariant, 1 + usize::from(is_wide), |state| *state == HOME);
    let of_kind = |kind| found.findings.iter().filter(move |finding| finding.kind == kind);
    let idle: BTreeSet<_> =
        (0..rules.len()).filter(|index| !truth.fired.contains(index)).map(|index| format!("r{index}")).collect();
    assert_eq!(
        of_kind(FindingKind::NeverFires).map(|finding| finding.names[0].clone()).collect::<BTreeSet<_>>(),
        idle,
        "{text}"
    );
    for kind in [FindingKind::Conflict, FindingKind::OutOfType, FindingKind::BrokenInvariant, FindingKind::DeadEnd] {
        assert_eq!(
            of_kind(kind).map(|finding| finding.trace.len()).min(),
            truth.nearest.get(&kind).copied(),
            "{kind:?} of seed {seed}\n{text}"
        );
    }
    assert!(is_wide || found.states == truth.distances.len(), "{text}");
    found.findings.iter().map(|finding| finding.kind).collect()
}

#[test]
fn states_findings_and_shortest_traces_are_those_of_a_plain_search() {
    let kinds = (0..150).flat_map(|seed| compare(seed, false)).counts();
    assert!(kinds.len() >= 5 && kinds.values().all(|&count| count >= 5), "too few seeds have each kind: {kinds:?}");
}

#[test]
#[ignore = "slow"]
fn classes_of_a_wide_parameter_find_what_all_its_values_do() {
    let narrow_ones = (1000..1008).flat_map(|seed| compare(seed, true)).count();
    assert!(narrow_ones > 8);
}

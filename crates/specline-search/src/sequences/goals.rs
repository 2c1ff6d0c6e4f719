//! What a test's goals come to in an atlas: numbered things, each reached by some of its edges.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use specline_case::notation::expression::Relation;
use specline_plan::Goal;
use specline_rules::code::{Code, is_value};
use specline_rules::logic::{Atom, Evaluator, Guard, Truth};
use specline_source::{Diagnostic, Span, Topic};

use super::graph::{Edge, StateGraph};
use crate::alphabet::Move;
use crate::obstacle::obstacle;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Target {
    State(u32),
    Rule(usize),
    Pair(usize, usize),
    /// An atom of a rule, by its rank, decides the guard and is just true, or just false.
    Boundary(usize, usize, bool),
    Requirement(String),
    /// A trigger has a value that `VALUES` asks for.
    Value(usize, (usize, Code)),
}

pub(crate) struct Goals {
    targets: IndexSet<Target, FxBuildHasher>,
    /// For each state, for each of its edges, what that reaches whatever came before it.
    reached: Vec<Vec<Vec<u32>>>,
    /// What one set of rules reaches by firing right after another.
    pairs: FxHashMap<(u32, u32), Vec<u32>>,
}

/// An atom of a rule, with the guard as it is when that atom is true, and when it is false.
struct Boundary<'r> {
    rule: usize,
    rank: usize,
    atom: &'r Atom,
    guards: [Guard; 2],
}

fn asks(goals: &[(Goal, Span)], is_it: fn(&Goal) -> bool) -> bool {
    goals.iter().any(|(goal, _)| is_it(goal))
}

fn boundaries<'r>(graph: &StateGraph<'r>) -> Vec<Boundary<'r>> {
    let rules = graph
        .rules
        .rules
        .iter()
        .enumerate()
        .filter(|(_, rule)| rule.trigger.is_some_and(|trigger| graph.alphabet.has(trigger)));
    let of_rule = |(index, rule): (usize, &'r std::sync::Arc<specline_rules::rules::Rule>)| {
        rule.guard.atoms().into_iter().enumerate().map(move |(rank, atom)| Boundary {
            rule: index,
            rank,
            atom,
            guards: [Guard::ALWAYS, Guard::NEVER].map(|own| rule.guard.with_atom(rank, &own)),
        })
    };
    rules.flat_map(of_rule).collect()
}

impl Boundary<'_> {
    /// The side of it that a scene is on, if it decides the guard there, and by how much its two numbers differ.
    fn side(&self, evaluator: Evaluator<'_>) -> Option<(bool, u64)> {
        let is_decisive =
            evaluator.truth(&self.guards[0]) == Truth::True && evaluator.truth(&self.guards[1]) == Truth::False;
        let truth = Some(evaluator.atom(self.atom)).filter(|&truth| is_decisive && truth != Truth::Open)?;
        let (a, b) = (evaluator.value(&self.atom.left), evaluator.value(&self.atom.right));
        let is_order = !matches!(self.atom.relation, None | Some(Relation::Eq | Relation::Ne));
        let distance = match (is_order, is_value(a) && is_value(b)) {
            (false, _) => 0,
            (true, true) => a.abs_diff(b),
            (true, false) => u64::MAX,
        };
        Some((truth == Truth::True, distance))
    }
}

impl Goals {
    pub(crate) fn new(graph: &StateGraph<'_>, goals: &[(Goal, Span)]) -> Self {
        let (rules, explored_count) = (graph.rules, graph.explored_count());
        let boundaries = if asks(goals, |goal| matches!(goal, Goal::Boundaries)) { boundaries(graph) } else { vec![] };
        let by_trigger = boundaries.iter().into_group_map_by(|boundary| rules.rules[boundary.rule].trigger);
        let sides = |state: &[Code], edge: &Edge| {
            let Move::Send(rank) = edge.chosen else { return vec![] };
            let stimulus = &graph.alphabet.stimuli[rank];
            let side = |own: &&Boundary<'_>| {
                let (side, distance) = own.side(rules.evaluator(state, &stimulus.sent))?;
                let is_overruled = side && !graph.firings[edge.fired as usize].contains(&own.rule);
                (!is_overruled).then_some((Target::Boundary(own.rule, own.rank, side), distance))
            };
            by_trigger.get(&Some(stimulus.trigger)).into_iter().flatten().filter_map(side).collect()
        };
        // A side of a comparison is reached as near to its edge as the element can come.
        let mut nearest: FxHashMap<Target, u64> = FxHashMap::default();
        for from in (0..explored_count).filter(|_| !boundaries.is_empty()) {
            let state = graph.states.get(from);
            for (target, distance) in graph.edges(from).iter().flat_map(|edge| sides(&state, edge)) {
                nearest.entry(target).and_modify(|least| *least = distance.min(*least)).or_insert(distance);
            }
        }
        let has_states = asks(goals, |goal| matches!(goal, Goal::States));
        let has_rules = asks(goals, |goal| matches!(goal, Goal::Rules | Goal::RulePairs));
        let has_requirements = asks(goals, |goal| matches!(goal, Goal::Requirements));
        let has_values = goals.iter().any(|(goal, _)| !matches!(goal, Goal::Chain(_)));
        let mut targets = IndexSet::default();
        let mut of_state = |from: u32| {
            let state = graph.states.get(from);
            let of_edge = |edge: &Edge| {
                let fired = &graph.firings[edge.fired as usize];
                let requirements =
                    fired.iter().filter(|_| has_requirements).flat_map(|&rule| &rules.rules[rule].heading.requirements);
                let stimulus =
                    if let Move::Send(rank) = edge.chosen { Some(&graph.alphabet.stimuli[rank]) } else { None };
                let values = stimulus
                    .into_iter()
                    .filter(|_| has_values)
                    .flat_map(|own| own.preferred_values.iter().map(|&mark| Target::Value(own.trigger, mark)));
                let reached = (has_states.then_some(Target::State(edge.to)).into_iter())
                    .chain(fired.iter().filter(|_| has_rules).map(|&rule| Target::Rule(rule)))
                    .chain(requirements.cloned().map(Target::Requirement))
                    .chain(
                        sides(&state, edge)
                            .into_iter()
                            .filter(|(target, distance)| nearest[target] == *distance)
                            .map(|(target, _)| target),
                    )
                    .chain(values);
                reached.map(|target| targets.insert_full(target).0 as u32).sorted().dedup().collect_vec()
            };
            graph.edges(from).iter().map(of_edge).collect_vec()
        };
        let reached = (0..explored_count).map(&mut of_state).collect();
        let mut pairs = FxHashMap::default();
        let edges = (0..explored_count)
            .filter(|_| asks(goals, |goal| matches!(goal, Goal::RulePairs)))
            .flat_map(|from| graph.edges(from));
        for (first, middle) in edges.map(|edge| (edge.fired, edge.to)).unique() {
            for second in graph.edges(middle).iter().map(|edge| edge.fired) {
                pairs.entry((first, second)).or_insert_with(|| {
                    let both = graph.firings[first as usize].iter().cartesian_product(&graph.firings[second as usize]);
                    both.map(|(&a, &b)| targets.insert_full(Target::Pair(a, b)).0 as u32).collect_vec()
                });
            }
        }
        Self { targets, reached, pairs }
    }

    pub(crate) fn len(&self) -> usize {
        self.targets.len()
    }

    pub(crate) fn has_pairs(&self) -> bool {
        !self.pairs.is_empty()
    }

    /// What the edge of this rank reaches, after an edge on which the rules of `before` fired.
    pub(crate) fn of(&self, before: u32, from: u32, rank: usize, edge: &Edge) -> impl Iterator<Item = u32> {
        self.reached[from as usize][rank]
            .iter()
            .chain(self.pairs.get(&(before, edge.fired)).into_iter().flatten())
            .copied()
    }

    /// All that moves from home reach, as far as they stay on sure edges.
    pub(crate) fn along(&self, graph: &StateGraph<'_>, moves: &[Move]) -> Vec<u32> {
        let (mut all, mut from, mut before) = (vec![], 0, 0);
        for chosen in moves {
            let Some((rank, edge)) = graph.rank(from, *chosen).map(|rank| (rank, &graph.edges(from)[rank])) else {
                break;
            };
            all.extend(self.of(before, from, rank, edge));
            (from, before) = (edge.to, edge.fired);
        }
        all.into_iter().sorted().dedup().collect()
    }

    /// A warning for each rule, requirement and boundary that is asked for and that no edge reaches.
    pub(crate) fn unreached(&self, graph: &StateGraph<'_>, goals: &[(Goal, Span)]) -> Vec<Diagnostic> {
        let (rules, mut warnings) = (graph.rules, vec![]);
        let fired = (0..graph.explored_count()).flat_map(|from| graph.edges(from)).map(|edge| edge.fired).unique();
        let fired = fired.flat_map(|own| &graph.firings[own as usize]).copied().collect_vec();
        for (index, rule) in rules.rules.iter().enumerate().filter(|(index, _)| !fired.contains(index)) {
            let lost =
                rule.heading.requirements.iter().filter(|&id| !self.targets.contains(&Target::Requirement(id.clone())));
            let lost = lost
                .filter(|_| asks(goals, |goal| matches!(goal, Goal::Requirements)))
                .map(|id| format!(" (REQUIREMENT \"{id}\")"))
                .join("");
            if lost.is_empty() && !asks(goals, |goal| matches!(goal, Goal::Rules | Goal::RulePairs | Goal::Boundaries))
            {
                continue;
            }
            // A rule of another trigger is not what the test is about.
            if rule.trigger.is_none_or(|trigger| graph.alphabet.has(trigger)) || !lost.is_empty() {
                let (span, why) = match rule.trigger.filter(|&trigger| !graph.alphabet.has(trigger)) {
                    Some(_) => (rule.heading.span.clone(), "the test has no line for its trigger".into()),
                    None => {
                        let found = obstacle(rules, index, &graph.states, &graph.alphabet);
                        (found.span, found.why)
                    }
                };
                let message = format!("no case reaches the rule `{}`{lost}: {why}", rule.heading.name);
                warnings.push(Diagnostic::warning(Topic::Meaning, &span, message).related(&goals[0].1, "in this test"));
            }
        }
        let boundaries = if asks(goals, |goal| matches!(goal, Goal::Boundaries)) { boundaries(graph) } else { vec![] };
        // A comparison in a definition stands in several rules, and need not decide each of them.
        let by_place = boundaries
            .iter()
            .filter(|own| fired.contains(&own.rule))
            .sorted_by_key(|own| own.atom.span.range().start)
            .collect_vec();
        let missed = by_place.chunk_by(|a, b| a.atom.span == b.atom.span).filter_map(|uses| {
            let is_reached =
                |side| uses.iter().any(|own| self.targets.contains(&Target::Boundary(own.rule, own.rank, side)));
            let how = if [true, false].into_iter().find(|&side| !is_reached(side))? {
                "makes a rule fire"
            } else {
                "keeps a rule from firing"
            };
            Some((&uses[0].atom.span, format!("it is never this alone that {how}")))
        });
        let missed = missed.collect_vec();
        if let Some((_, span)) = goals.iter().find(|(goal, _)| matches!(goal, Goal::Boundaries) && !missed.is_empty()) {
            let warning = Diagnostic::warning(
                Topic::Meaning,
                span,
                format!("no case reaches {} of the boundaries", missed.len()),
            );
            warnings.push(missed.into_iter().take(20).fold(warning, |warning, (span, why)| warning.related(span, why)));
        }
        warnings
    }
}

//! Turns a test's goals into numbered targets, and finds which edges of the state graph reach each target.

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

/// One thing that some case must reach.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Target {
    State(u32),
    Rule(usize),
    Pair(usize, usize),
    /// An atom of a rule's guard decides whether the rule fires, and is only just true or only just false. The fields
    /// are the rule, the atom's rank and its truth.
    Boundary(usize, usize, bool),
    Requirement(String),
    /// A trigger has a value that `VALUES` asks for.
    Value(usize, (usize, Code)),
}

pub(crate) struct Goals {
    targets: IndexSet<Target, FxBuildHasher>,
    /// For each edge of each state, the targets that it reaches regardless of the edge before it.
    reached: Vec<Vec<Vec<u32>>>,
    /// The pair targets that are reached when one list of rules fires right after another.
    pairs: FxHashMap<(u32, u32), Vec<u32>>,
}

/// An atom of a rule, with the guard as it is when that atom is true, and when it is false.
struct Boundary<'r> {
    rule: usize,
    rank: usize,
    atom: &'r Atom,
    guards: [Guard; 2],
}

/// Whether any of the goals is of some kind.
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
            guards: [Guard::ALWAYS, Guard::NEVER].map(|constant| rule.guard.with_atom(rank, &constant)),
        })
    };
    rules.flat_map(of_rule).collect()
}

impl Boundary<'_> {
    /// If the atom decides the guard in this state, returns the atom's truth and the distance between its two sides.
    fn side(&self, evaluator: Evaluator<'_>) -> Option<(bool, u64)> {
        let is_decisive =
            evaluator.truth(&self.guards[0]) == Truth::True && evaluator.truth(&self.guards[1]) == Truth::False;
        let truth = Some(evaluator.atom(self.atom)).filter(|&truth| is_decisive && truth != Truth::Open)?;
        let a = evaluator.value(&self.atom.left);
        let b = evaluator.value(&self.atom.right);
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
        let rules = graph.rules;
        let explored_count = graph.explored_count();
        let boundaries = if asks(goals, |goal| matches!(goal, Goal::Boundaries)) { boundaries(graph) } else { vec![] };
        let by_trigger = boundaries.iter().into_group_map_by(|boundary| rules.rules[boundary.rule].trigger);
        let sides = |state: &[Code], edge: &Edge| {
            let Move::Send(rank) = edge.chosen else { return vec![] };
            let stimulus = &graph.alphabet.stimuli[rank];
            let side = |boundary: &&Boundary<'_>| {
                let (side, distance) = boundary.side(rules.evaluator(state, &stimulus.sent))?;
                let is_overruled = side && !graph.firings[edge.fired as usize].contains(&boundary.rule);
                (!is_overruled).then_some((Target::Boundary(boundary.rule, boundary.rank, side), distance))
            };
            by_trigger.get(&Some(stimulus.trigger)).into_iter().flatten().filter_map(side).collect()
        };
        // A boundary counts as reached only at the least distance that any edge achieves.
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
                let mut reached = vec![];
                if has_states {
                    reached.push(Target::State(edge.to));
                }
                if has_rules {
                    reached.extend(fired.iter().map(|&rule| Target::Rule(rule)));
                }
                if has_requirements {
                    let requirements = fired.iter().flat_map(|&rule| &rules.rules[rule].heading.requirements);
                    reached.extend(requirements.cloned().map(Target::Requirement));
                }
                for (target, distance) in sides(&state, edge) {
                    if nearest[&target] == distance {
                        reached.push(target);
                    }
                }
                if has_values && let Move::Send(rank) = edge.chosen {
                    let stimulus = &graph.alphabet.stimuli[rank];
                    reached
                        .extend(stimulus.preferred_values.iter().map(|&value| Target::Value(stimulus.trigger, value)));
                }
                reached.drain(..).map(|target| targets.insert_full(target).0 as u32).sorted().dedup().collect_vec()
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

    /// The targets that an edge reaches. It is edge `rank` of state `from`, and `before` is the `fired` of the edge
    /// before it.
    pub(crate) fn of(&self, before: u32, from: u32, rank: usize, edge: &Edge) -> impl Iterator<Item = u32> {
        self.reached[from as usize][rank]
            .iter()
            .chain(self.pairs.get(&(before, edge.fired)).into_iter().flatten())
            .copied()
    }

    /// The targets that `moves` reach from home, up to the first move that is not sure.
    pub(crate) fn along(&self, graph: &StateGraph<'_>, moves: &[Move]) -> Vec<u32> {
        let mut all = vec![];
        let mut from = 0;
        let mut before = 0;
        for chosen in moves {
            let Some((rank, edge)) = graph.rank(from, *chosen).map(|rank| (rank, &graph.edges(from)[rank])) else {
                break;
            };
            all.extend(self.of(before, from, rank, edge));
            from = edge.to;
            before = edge.fired;
        }
        all.into_iter().sorted().dedup().collect()
    }

    /// A warning for each rule, requirement and boundary that is asked for and that no edge reaches.
    pub(crate) fn unreached(&self, graph: &StateGraph<'_>, goals: &[(Goal, Span)]) -> Vec<Diagnostic> {
        let rules = graph.rules;
        let mut warnings = vec![];
        let fired = (0..graph.explored_count()).flat_map(|from| graph.edges(from)).map(|edge| edge.fired).unique();
        let fired = fired.flat_map(|index| &graph.firings[index as usize]).copied().collect_vec();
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
            // A rule whose trigger the test does not send gets a warning only if one of its requirements is not
            // reached.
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
        // A comparison in a `DEFINE` occurs in several rules. It is enough if it decides one of them.
        let by_place = boundaries
            .iter()
            .filter(|boundary| fired.contains(&boundary.rule))
            .sorted_by_key(|boundary| boundary.atom.span.range().start)
            .collect_vec();
        let missed = by_place.chunk_by(|a, b| a.atom.span == b.atom.span).filter_map(|uses| {
            let is_reached = |side| {
                uses.iter().any(|boundary| self.targets.contains(&Target::Boundary(boundary.rule, boundary.rank, side)))
            };
            let how = if [true, false].into_iter().find(|&side| !is_reached(side))? {
                "makes a rule fire"
            } else {
                "keeps a rule from firing"
            };
            Some((&uses[0].atom.span, format!("this comparison alone never {how}")))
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

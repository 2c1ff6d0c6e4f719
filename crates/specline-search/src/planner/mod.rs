//! Connects rules to a plan. It adds expectations to the plan's cases, and finds the cases of tests that have goals.

mod diagram;
mod lines;
mod reach;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use itertools::Itertools;
use specline_case::{Case, Form, Operation, Phase, Step, Test};
use specline_element::ModifyOperator;
use specline_plan::{KeyEvent, Offer, Plan, PlanRules, TestPlan};
use specline_rules::code::Code;
use specline_rules::react::{Reaction, UnspecifiedPolicy};
use specline_rules::rules::{Rules, SlotKind};
use specline_source::{Diagnostic, Outcome, Span, Topic};

pub use self::diagram::Diagram;
pub(crate) use self::lines::steps;
pub use self::reach::WalkComparison;
use crate::alphabet::AlphabetBuilder;
use crate::classes::Classes;
use crate::rehearsal::{CasePlayer, FormCache, SlotUsage, wait};
use crate::sequences::graph::StateGraph;
use crate::sequences::{self, Found};

/// Completes cases with their expectations, their opening and closing checks, and TEARDOWN lines that lead home.
pub struct CasePlanner<'r> {
    rules: &'r Rules,
    slot_usage: &'r SlotUsage,
    forms: FormCache,
    /// The opening and the closing check, without their expectations.
    checks: Option<[Arc<Form>; 2]>,
    /// The graph in which ways home are found for cases that no search made. It is built when a case first needs it.
    graph: Mutex<Option<StateGraph<'r>>>,
    /// The plan's spec-lines. They supply values that cannot be made up, such as object names, for those ways home.
    offers: Mutex<Vec<Offer>>,
    searches: Mutex<Searches>,
}

/// What is recorded about the searches so far.
#[derive(Default)]
struct Searches {
    diagram: Diagram,
    /// Whether each search is to be compared with random walks.
    has_walks: bool,
    reaches: BTreeMap<String, WalkComparison>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl CasePlanner<'_> {
    /// Makes a planner for `rules`, and passes it to `work`.
    pub fn with<T>(rules: &Rules, work: impl FnOnce(&CasePlanner<'_>) -> T) -> T {
        let checks = rules
            .rules
            .first()
            .map(|rule| [Phase::Setup, Phase::Teardown].map(|phase| wait(phase, None, 0, &rule.heading.span)));
        let slot_usage = &SlotUsage::new(rules);
        let forms = FormCache::default();
        work(&CasePlanner {
            rules,
            slot_usage,
            forms,
            checks,
            graph: Mutex::default(),
            offers: Mutex::default(),
            searches: Mutex::default(),
        })
    }

    /// The states and transitions that searches have explored so far, if there has been a search.
    pub fn diagram(&self) -> Option<Diagram> {
        Some(locked(&self.searches).diagram.clone()).filter(|diagram| !diagram.states.is_empty())
    }

    /// Records a plan's spec-lines. Call it before asking for any of the plan's cases.
    pub fn learn(&self, plan: &Plan<'_>) {
        *locked(&self.offers) = plan.offers();
    }

    /// Compares each later search with random walks.
    pub fn measure_walks(&self) {
        locked(&self.searches).has_walks = true;
    }

    /// How the cases that were found for a test compare with random walks. See [`Self::measure_walks`].
    pub fn reach(&self, test: &str) -> Option<WalkComparison> {
        locked(&self.searches).reaches.get(test).cloned()
    }

    /// What the rules say of a case.
    pub fn rehearse(&self, case: &Case) -> crate::Rehearsal {
        CasePlayer::new(self.rules, self.slot_usage, &self.forms, case).rehearse()
    }

    /// Completes a case. Returns its steps, the rules that fire in it, and its first problem.
    ///
    /// `is_homeward` says that the case already has TEARDOWN lines that lead home.
    fn completed(&self, case: &Case, is_homeward: bool) -> (Vec<Step>, Vec<usize>, Option<Diagnostic>) {
        let mut player = CasePlayer::new(self.rules, self.slot_usage, &self.forms, case);
        // For each world, the states that it passes through. The case may be stopped in any of them.
        let mut passed: Vec<Vec<Vec<Code>>> = vec![];
        player.play_draft(|player| {
            let worlds = &player.element.worlds.all;
            passed.resize(worlds.len(), vec![]);
            for (states, world) in passed.iter_mut().zip(worlds) {
                if states.last() != Some(&world.state.now) {
                    states.push(world.state.now.clone());
                }
            }
        });
        let mut has_way_home = is_homeward;
        for (world, mut states) in passed.into_iter().enumerate() {
            if !self.is_restored(&player, world) {
                states.push(player.element.state(world).to_vec());
                let way = self.way_home(&player, world, &states);
                for step in way.iter() {
                    player.play(step, true, false);
                }
                has_way_home |= !way.is_empty();
            }
        }
        let not_home = (0..player.element.worlds.all.len()).find(|&world| !self.is_restored(&player, world));
        let stranded =
            not_home.zip(case.steps.last()).map(|(world, last)| self.no_way_home_warning(&player, world, last));
        let mut opening = None;
        let mut closing = None;
        if let Some([before, after]) = &self.checks {
            opening = player.starting_state_check(before);
            if has_way_home {
                closing = player.starting_state_check(after);
            }
        }
        let steps = opening.into_iter().chain(player.steps).chain(closing).collect();
        (steps, player.fired, player.problem.or(stranded))
    }

    /// The warning for a case that leaves a world changed.
    fn no_way_home_warning(&self, player: &CasePlayer<'_>, world: usize, last: &Step) -> Diagnostic {
        let known = &player.element.worlds.all[world].state;
        let left =
            (0..known.now.len()).filter(|&slot| self.slot_usage.is_kept[slot] && known.now[slot] != known.start[slot]);
        let left = left.map(|slot| self.rules.names.fact(slot, known.now[slot])).join(", ");
        Diagnostic::warning(
            Topic::Meaning,
            &last.form.span,
            format!("no way leads home after this, so equipment needs a reset: a case ends with {left}"),
        )
        .hint("add a TEARDOWN line, or a rule for the trigger that undoes it")
    }

    /// Whether a world will be home after the runner has restored the attributes that the case set, and has deleted the
    /// objects that it created.
    fn is_restored(&self, player: &CasePlayer<'_>, world: usize) -> bool {
        let rules = self.rules;
        let known = &player.element.worlds.all[world].state;
        let mut reaction = Reaction::new(rules, UnspecifiedPolicy::Keep, known.now.clone());
        let changed = player
            .changed
            .iter()
            .filter(|(changed_in, _)| *changed_in == world)
            .map(|&(_, slot)| slot)
            .unique()
            .collect_vec();
        for slot in changed.into_iter().rev() {
            let definition = &rules.names.slots[slot];
            let start = known.start[slot];
            let (object, operation) = match definition.kind {
                _ if reaction.state[slot] == start => continue,
                SlotKind::Attribute(object, attribute) => {
                    (object, Operation::Modify(rules.names.objects[object].class, attribute, ModifyOperator::Replace))
                }
                SlotKind::Presence(object) if start == 0 => {
                    (object, Operation::Delete(rules.names.objects[object].class))
                }
                _ => continue,
            };
            match rules.trigger(object, operation) {
                Some(trigger) => reaction.submit(
                    trigger,
                    &rules.parameters(trigger, rules.names.codes.decode(definition.ty, start).as_ref()),
                ),
                None => reaction.set(slot, start),
            }
        }
        self.slot_usage.is_home(rules, &reaction.state, &known.start)
    }

    /// TEARDOWN lines that lead a world home from the last of `states`, and from as many of the others as possible.
    fn way_home(&self, player: &CasePlayer<'_>, world: usize, states: &[Vec<Code>]) -> Vec<Step> {
        let rules = self.rules;
        let mut graph = locked(&self.graph);
        // Each case may add states. A large graph is dropped so that memory does not grow with the plan, unless it
        // records a state with no way home, which is slow to find again.
        graph.take_if(|graph| {
            graph.states.len() > sequences::graph::MOST_STATES / 2 && graph.ways.values().all(Option::is_some)
        });
        let graph = graph.get_or_insert_with(|| {
            let (alphabet, _) = AlphabetBuilder { rules, classes: &Classes::new(&[rules], &[]), both_ends: false }
                .complete_alphabet(&locked(&self.offers));
            StateGraph::new(rules, self.slot_usage, alphabet, &self.slot_usage.home)
        });
        let states = [0].into_iter().chain(states.iter().map(|state| graph.states.insert(state).0)).collect_vec();
        // Objects that this world shares with a later one are left for the later world to restore.
        let shared = (0..rules.names.objects.len())
            .filter(|&object| player.element.worlds.sharing(world, object).last() != Some(&world));
        let last = states[states.len() - 1];
        let shared = shared.flat_map(|object| rules.slots_in(object)).collect_vec();
        let moves =
            if shared.is_empty() { graph.way_home_from_all(&states) } else { graph.way_home_but_for(last, &shared) };
        steps(graph, last, &moves.unwrap_or_default(), 0, &|object| player.at(world, object))
    }
}

impl PlanRules for CasePlanner<'_> {
    fn sequences(&self, test: &TestPlan<'_>) -> Outcome<(Vec<Case>, Vec<Diagnostic>)> {
        let (setup, teardown) = test.frame()?;
        let prelude = Case { test: Arc::clone(&test.test), steps: setup };
        let mut start = CasePlayer::new(self.rules, self.slot_usage, &self.forms, &prelude);
        start.play_draft(|_| {});
        let Found { mut graph, tours, warnings } =
            sequences::find(self.rules, self.slot_usage, test, start.element.state(0))?;
        let mut cases = vec![];
        for tour in &tours {
            let moves = steps(&mut graph, 0, &tour.moves, tour.outward, &|_| None);
            let case = Case { test: Arc::clone(&test.test), steps: [&prelude.steps[..], &moves, &teardown].concat() };
            let (steps, fired, problem) = self.completed(&case, tour.is_round && tour.moves.len() > tour.outward);
            if let Some(error) = problem.filter(Diagnostic::is_error) {
                return Err(error);
            }
            let met = fired.iter().flat_map(|&rule| &self.rules.rules[rule].heading.requirements).sorted();
            let requirements = test.test.requirements.iter().chain(met).unique().cloned().collect();
            cases.push(Case { test: Arc::new(Test { requirements, ..Test::clone(&test.test) }), steps });
        }
        let mut searches = locked(&self.searches);
        searches.diagram.add(&graph);
        if searches.has_walks {
            searches.reaches.insert(test.test.name.clone(), WalkComparison::new(&mut graph, &tours));
        }
        Ok((cases, warnings))
    }

    fn check_key_event(&self, event: &KeyEvent, span: &Span, labels: &[&str]) -> Outcome<()> {
        sequences::chain::link(self.rules, labels, event, span).map(drop)
    }

    fn concerns(&self, operation: Operation) -> bool {
        self.rules.concerns(operation)
    }

    fn complete(&self, case: Case) -> (Case, Option<Diagnostic>) {
        let (steps, _, problem) = self.completed(&case, false);
        (Case { test: case.test, steps }, problem)
    }
}
